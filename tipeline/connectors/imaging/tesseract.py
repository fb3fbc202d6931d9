"""Reading the words in pictures with the Tesseract that is installed on the computer."""

from statistics import fmean
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeAlias

from tipeline.connectors.imaging.ink import has_writing
from tipeline.connectors.optional_dependencies import Program
from tipeline.connectors.servers import last_lines, program_seconds
from tipeline.sdk import Choice, Context, DataError, Field, Question, Row, StepError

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
SCAN_LANGUAGE_HELP = f"For scans. {LANGUAGE_HELP} When empty, that of your region."
CONFIDENCE_HELP = "How sure recognition must be, from 0 to 100. With 0, whatever it makes out is used."
LEAST_CONFIDENCE = 70

Confidence: TypeAlias = Annotated[int, Field(label="At least this sure", advanced=True, minimum=0, maximum=100)]

_WHOLE_PAGE, _LINE_BY_LINE = "1", "6"
"""Tesseract's page modes. The first finds columns and turns a page upright, but passes over a lone digit."""
_CODES = {
    "ar": "ara", "bg": "bul", "ca": "cat", "cs": "ces", "da": "dan", "de": "deu", "el": "ell", "es": "spa", "et": "est",
    "fi": "fin", "fr": "fra", "he": "heb", "hr": "hrv", "hu": "hun", "is": "isl", "it": "ita", "ja": "jpn", "ko": "kor",
    "lt": "lit", "lv": "lav", "nb": "nor", "nl": "nld", "no": "nor", "pl": "pol", "pt": "por", "ro": "ron", "ru": "rus",
    "sk": "slk", "sl": "slv", "sr": "srp", "sv": "swe", "th": "tha", "tr": "tur", "uk": "ukr", "vi": "vie",
    "zh": "chi_sim", "zh_Hant": "chi_tra",
}  # fmt: skip
"""Tesseract's names for languages."""
_WORD_ALLOWANCE = 10
_MOST_WORDS_SHOWN = 10


class Recognized(NamedTuple):
    """A recognised word, with its box in pixels."""

    text: str
    confidence: float
    left: int
    top: int
    width: int
    height: int


class Recognizer:
    def __init__(self, run: Context, language: str, least: int = LEAST_CONFIDENCE, locale: str = "") -> None:
        """Without a `language`, reads English and the language of `locale` or of the computer's region."""
        self._run, self._least = run, least
        self._program = TESSERACT.path()
        self._result = run.files.scratch() / "page"
        self._scores: list[float] = []
        installed = run.programs.run([self._program, "--list-langs"]).stdout.splitlines()[1:]
        self._language = language.replace(" ", "") or _likely_language(run, locale, installed)
        for code in self._language.split("+"):
            if code not in installed:  # Given two languages, Tesseract would silently use only the installed one.
                raise StepError(
                    f"Tesseract has no language “{code}”. It has: {', '.join(sorted(set(installed) - {'osd'}))}.",
                    fix="Use a code such as eng or deu, and install that language. On Debian and Ubuntu, "
                    "German is installed with: sudo apt install tesseract-ocr-deu",
                )

    @property
    def confidence(self) -> int:
        """The mean confidence of all words read so far, from 0 to 100."""
        return round(fmean(self._scores or [0]))

    def read(self, picture: "Image.Image", where: str) -> str:
        """Returns a picture's text, and asks the user about doubtful numbers. `where` names the picture in messages."""
        words = self._recognized(picture, where, _WHOLE_PAGE)
        if not words and has_writing(picture):
            words = self._recognized(picture, where, _LINE_BY_LINE)
        self.check(words, picture, where)
        if unsure := [word.text for word in words if self.doubts(word) and _is_figure(word.text)]:
            self._run.ask(_about_unsure(unsure, where))
        self._scores += [word.confidence for word in words]
        return self._result.with_suffix(".txt").read_text("utf-8").strip()

    def words(self, picture: "Image.Image", where: str) -> list[Recognized]:
        """Returns the words of an upright picture, line by line, without checking their confidence."""
        return self._recognized(picture, where, _LINE_BY_LINE)

    def doubts(self, word: Recognized) -> bool:
        """Whether a word may be misread. The threshold is lower than a page's, since correct words can score low."""
        return word.confidence < self._least - _WORD_ALLOWANCE

    def check(self, words: list[Recognized], picture: "Image.Image", where: str) -> None:
        fix = "Scan it again, straight and at 300 dpi, or set its language. To use it as it is, set minConfidence to 0."
        if not words and self._least and has_writing(picture):
            raise DataError(f"Nothing could be recognised in {where}, though it is not blank.", fix=fix)
        if words and (score := sureness(words)) < self._least:
            raise DataError(f"The text of {where} is too hard to recognise: only {score:.0f}% sure.", fix=fix)

    def _recognized(self, picture: "Image.Image", where: str, mode: str) -> list[Recognized]:
        picture.save(source := self._result.with_suffix(".png"), compress_level=1)
        options = ("-l", self._language, "--psm", mode, "-c", "tessedit_create_txt=1", "-c", "tessedit_create_tsv=1")
        command, seconds = (self._program, str(source), str(self._result), *options), program_seconds(self._run)
        # More threads than one only slow Tesseract down.
        finished = self._run.programs.run(command, env={"OMP_THREAD_LIMIT": "1"}, seconds=seconds)
        if finished.code:
            raise StepError(f"Tesseract could not read {where}.", cause=last_lines(finished.stderr))
        lines = self._result.with_suffix(".tsv").read_text("utf-8").split("\n")[1:]
        boxes = [box for line in lines if line and (box := line.split("\t"))[11].strip()]
        return [Recognized(box[11].strip(), float(box[10]), *map(int, box[6:10])) for box in boxes]


def _likely_language(run: Context, locale: str, installed: list[str]) -> str:
    from babel import Locale
    from babel.languages import get_official_languages

    named = locale.strip().replace("_", "-").partition("-")[0].lower()
    spoken = [named] if named else get_official_languages(run.files.region.upper(), de_facto=True)
    if not (wanted := [each for each in spoken if each in _CODES]) or "en" in spoken[:1]:
        return "+".join(["eng", *(_CODES[each] for each in wanted if _CODES[each] in installed)])
    if present := [_CODES[each] for each in wanted if _CODES[each] in installed]:
        return "+".join([*present, *["eng"] * ("eng" in installed)])
    name, code = Locale(wanted[0]).english_name, _CODES[wanted[0]]
    message = (
        f"Tesseract does not have {name}, so a scan in {name} would lose its accents and other letters. Install its "
        f"language “{code}” and resume, unless the scan is in English."
    )
    run.ask(Question("language of scans", message, [Choice("english", "Read it as English", {"language": "eng"})], []))
    return "eng"


def _about_unsure(texts: list[str], where: str) -> Question:
    message = f"“{texts[0]}” in {where} may have been misread. Compare what is listed here with the scan."
    rows: list[Row] = [{"Read as": text} for text in texts[:_MOST_WORDS_SHOWN]]
    choice = Choice("use", "It is right: use it", {"minConfidence": 0})
    return Question(f"unsure words in {where}", message, [choice], rows)


def sureness(words: list[Recognized]) -> float:
    return fmean([word.confidence for word in words] or [0])


def _is_figure(text: str) -> bool:
    digits = sum(map(str.isdigit, text))
    return digits > 1 and digits * 2 >= len(text)
