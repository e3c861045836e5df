// A JupyterLab extension that needs no build step.
//
// The Assignment List's buttons act on what is on disk, which can be minutes behind the screen.
// So save first; and after a Fetch, which may bring a correction, show what is on disk again.
(() => {
  const BUTTONS = "#released_assignments_list button, #fetched_assignments_list button";

  function activate(app) {
    const documents = () =>
      new Set(Array.from(app.shell.widgets("main"), (tab) => tab.context).filter(Boolean));

    async function press(button) {
      const fetching = button.closest("#released_assignments_list");
      const folder = fetching && button.closest(".list_item").innerText.split(" — ")[0] + "/";
      button.disabled = true;
      try {
        for (const open of documents()) {
          if (open.model.dirty) await open.save(); // if this fails, Lab says so and we stop
        }
      } finally {
        button.disabled = false;
      }
      await button.onclick();
      for (const open of documents()) {
        if (folder && open.path.startsWith(folder) && !open.model.dirty) await open.revert();
      }
    }

    const intercept = (event) => {
      const button = event.target.closest?.(BUTTONS);
      if (button) {
        event.stopPropagation();
        press(button);
      }
    };
    document.addEventListener("click", intercept, { capture: true });

    // "view feedback" only points at the page in the file browser. Open it too.
    app.commands.commandExecuted.connect(async (commands, { id, args }) => {
      if (id === "filebrowser:go-to-path" && /\/feedback\/.+\.html$/.test(args.path)) {
        const { context } = await commands.execute("docmanager:open", { path: args.path });
        if (context.isReady) await context.revert(); // it was open, and may have been replaced
      }
    });
  }

  const plugin = { id: "regression-course:assignment-list", autoStart: true, activate };
  (window._JUPYTERLAB ??= {})["regression-course"] = {
    init: async () => {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
