"""Reading the words in pictures with the Tesseract that is installed on the computer."""

from statistics import fmean
from typing import TYPE_CHECKING

from tipeline.actions._connecting import last_lines, program_seconds
from tipeline.actions._installed import Program
from tipeline.sdk import Context, StepError

if TYPE_CHECKING:
    from PIL import Image

TESSERACT = Program(
    "Tesseract",
    "tesseract",
    (r"%ProgramFiles%\Tesseract-OCR", "/opt/homebrew/bin", "/usr/local/bin"),
    "Install it: on Windows with winget install UB-Mannheim.TesseractOCR, on macOS with brew install tesseract, "
    "on Debian and Ubuntu with sudo apt install tesseract-ocr.",
)
LANGUAGE_HELP = "The language of the text as Tesseract names it, such as eng, deu or eng+fra."

_UNSURE_BELOW = 70


class Recognizer:
    def __init__(self, run: Context, language: str) -> None:
        self._run = run
        self._program = TESSERACT.path()
        self._language = language.replace(" ", "")
        self._scratch = run.files.scratch()
        self._scores: list[float] = []
        installed = run.programs.run([self._program, "--list-langs"]).stdout.splitlines()[1:]
        for code in self._language.split("+"):
            if code not in installed:  # Given two languages, it would carry on with the one that it has.
                raise StepError(
                    f"Tesseract has no language “{code}”. It has: {', '.join(sorted(set(installed) - {'osd'}))}.",
                    fix="Use a code such as eng or deu, and install that language. On Debian and Ubuntu, "
                    "German is installed with: sudo apt install tesseract-ocr-deu",
                )

    @property
    def confidence(self) -> int:
        """From 0 to 100, over all the words read so far."""
        return round(fmean(self._scores or [0]))

    def read(self, picture: "Image.Image", where: str) -> str:
        """`where` names the picture in messages."""
        source, result = self._scratch / "page.png", self._scratch / "page"
        picture.save(source, compress_level=1)
        # Page mode 1 turns a page that was scanned sideways. More threads than one only slow it down.
        options = ("-l", self._language, "--psm", "1", "-c", "tessedit_create_txt=1", "-c", "tessedit_create_tsv=1")
        command, seconds = (self._program, str(source), str(result), *options), program_seconds(self._run)
        finished = self._run.programs.run(command, env={"OMP_THREAD_LIMIT": "1"}, seconds=seconds)
        if finished.code:
            raise StepError(f"Tesseract could not read {where}.", cause=last_lines(finished.stderr))
        boxes = [line.split("\t") for line in result.with_suffix(".tsv").read_text("utf-8").split("\n")[1:] if line]
        scores = [float(box[10]) for box in boxes if box[11].strip()]
        self._scores += scores
        if not scores:
            self._run.warn(f"No text was recognised in {where}.")
        elif fmean(scores) < _UNSURE_BELOW:
            self._run.warn(f"The text of {where} was hard to recognise ({fmean(scores):.0f}% sure). Check it.")
        return result.with_suffix(".txt").read_text("utf-8").strip()
