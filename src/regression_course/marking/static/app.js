// The address says what is shown:
//   #/ASSIGNMENT                  the week, with that assignment in detail
//   #/ASSIGNMENT/mark/QUESTION    its answers that wait; or /mark/attention
//   #/ASSIGNMENT/review/QUESTION  all of its answers
//   #/ASSIGNMENT/student/ID       one student's exercises; or /answer/ID for just one
import { reportProblem, showAlerts } from "./alerts.js";
import { byId, fill, route } from "./dom.js";
import { Marker } from "./marker.js";
import { outbox } from "./outbox.js";
import { Week } from "./week.js";

let leaving = new AbortController();

function show() {
  leaving.abort();
  leaving = new AbortController();
  document.querySelector("dialog")?.close();
  for (const id of ["trail", "progress", "tools", "screen"]) fill(byId(id));
  reportProblem("");
  const [assignment, kind, key] = location.hash.slice(2).split("/").map(decodeURIComponent);
  const screen = kind ? new Marker(assignment, kind, key, leaving.signal) : new Week(assignment, leaving.signal);
  screen.start();
}

outbox.addEventListener("state", showAlerts);
addEventListener("hashchange", show);
addEventListener("pagehide", () => leaving.abort());
addEventListener("pageshow", (event) => event.persisted && show());
addEventListener("beforeunload", (event) => outbox.waiting.length && event.preventDefault());
const [, page, named] = location.pathname.match(/^(.*?)(?:\/for\/([^/]+))?$/); // by `course mark`
history.replaceState(null, "", page + (location.hash || (named ? route(decodeURIComponent(named)) : "")));
outbox.flush();
show();
