"""The tasks that have no script, and why."""

UNSOLVED = {
    "chase-circle": "it scores the time spent on a moving circle, which single calls cannot follow",
    "click-checkboxes-soft": "it takes a knowledge of synonyms, which a model has and a script has not",
    "drag-cube": "not written: it takes reading slanted digits in a screenshot",
    "draw-circle": "it takes one curved stroke, and browser_drag goes in a straight line",
    "hover-shape": "the page never gives a reward",
    "moving-items": "not written: it scores clicks on circles that cross the page within seconds",
    "simon-says": "not written: it takes watching flashes of colour through a quick run of screenshots",
}
