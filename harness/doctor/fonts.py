"""Whether text can be drawn. Without a font for it, a screenshot shows empty boxes."""

import shutil

from harness.doctor.exam import Exam
from harness.doctor.rows import Fix, Row
from harness.process.sandbox import SYSTEM_FOLDERS

# A check, its need in policies/packages.toml, and characters that a font for it must have.
_SCRIPTS = (
    ("fonts", "fonts", "aé"),
    ("CJK fonts", "cjk_fonts", "中あ한"),
    ("emoji fonts", "emoji_fonts", "🦊🚀"),
)


async def check_fonts(exam: Exam) -> None:
    for check, need, sample in _SCRIPTS:
        if not shutil.which("fc-list"):
            found = "fontconfig is not installed, so the fonts cannot be checked."
            exam.add(Row(check, "warn", found, Fix(needs=["fonts", need])))
            continue
        families = [await _family_with(exam, character) for character in sample]
        if all(families):
            exam.add(Row(check, "ok", ", ".join(dict.fromkeys(families))))
        else:
            lacking = " ".join(each for each, family in zip(sample, families, strict=True) if not family)
            found = f"No installed font has {lacking}: such text is drawn as empty boxes."
            exam.add(Row(check, "fail" if need == "fonts" else "warn", found, Fix(needs=[need])))


async def _family_with(exam: Exam, character: str) -> str:
    listing = await exam.output_of(
        "fc-list", "--format=%{file}\t%{family[0]}\n", f":charset={ord(character):x}"
    )
    fonts = (line.partition("\t") for line in (listing or "").splitlines())
    # Sandboxes see no font outside the system's folders.
    return min((family for file, _, family in fonts if file.startswith(SYSTEM_FOLDERS)), default="")
