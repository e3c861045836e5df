"""A picture with a slider, or a still picture where a slider cannot work."""

import os
from collections.abc import Callable, Sequence
from importlib.util import find_spec


def slider(draw: Callable[[int], None], name: str, values: Sequence[float], start: int = 0) -> None:
    """Let the reader choose among `values`. `draw(i)` shows the picture for `values[i]`.

    Without ipywidgets, and while grading, there is just the picture for `values[start]`.
    """
    if "NBGRADER_EXECUTION" in os.environ:
        draw(start)
    elif find_spec("ipywidgets") is None:
        draw(start)
        print(f"This is a still picture. With ipywidgets installed, {name} gets a slider.")
    else:
        import ipywidgets
        from IPython.display import display

        control = ipywidgets.SelectionSlider(
            options=[(f"{value:g}", position) for position, value in enumerate(values)],
            value=start,
            description=name,
            continuous_update=False,
            style={"description_width": "initial"},
            layout={"width": "32em"},
        )
        picture = ipywidgets.interactive_output(lambda i: draw(i), {"i": control})
        display(control, picture)
