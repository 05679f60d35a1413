"""The pass/fail form: one ordinary score, whose verdict is stated or follows from a number."""

from tracedesk.platform.errors import Invalid
from tracedesk.queues.item_schemas import Annotation, PassOrFail, Resolution, Submission
from tracedesk.scores.schemas import HUMAN_REVIEW, Answer

PASSES_FROM = 0.5


class Ruling(Answer, kw_only=True):
    verdict: PassOrFail
    label: str | None = None


def as_submission(form: Annotation) -> Submission:
    return Submission(
        scores=[_ruling(form.verdict, form.score, (form.label or "").strip() or None, form.notes)],
        note=form.notes,
        correction=form.correction,
        corrects=form.corrects,
        append_to_dataset=form.append_to_dataset,
        human_annotated=True,
    )


def decided_in(resolution: Resolution) -> list[Answer]:
    """A decision is a `verdict`, or an answer to the form's one score, as in any other queue."""
    match resolution.scores:
        case []:
            return [_ruling(resolution.verdict, None, None, resolution.note)] if resolution.verdict else []
        case [Answer(name=name, value=value, string_value=said, comment=comment)] if name == HUMAN_REVIEW:
            if value is not None and not 0 <= value <= 1:
                raise Invalid(f"{HUMAN_REVIEW} must be a number from 0 to 1")
            stated: dict[str | None, PassOrFail] = {"pass": "pass", "fail": "fail"}
            score, label = None if value is None else float(value), None if said in stated else said
            return [_ruling(resolution.verdict or stated.get(said), score, label, comment)]
    raise Invalid(f"a pass_fail queue is decided by a `verdict`, or by one score named {HUMAN_REVIEW}")


def _ruling(verdict: PassOrFail | None, score: float | None, label: str | None, notes: str | None) -> Ruling:
    if verdict is None:
        if score is None:
            lacking = "a label alone says neither pass nor fail" if label else "the form is empty"
            raise Invalid(f"{lacking}; give a `verdict` or a `score`", code="VERDICT_REQUIRED")
        verdict = "pass" if score >= PASSES_FROM else "fail"
    if score is None:
        said = label or verdict
        return Ruling(
            name=HUMAN_REVIEW, data_type="categorical", string_value=said, verdict=verdict, label=label, comment=notes
        )
    return Ruling(name=HUMAN_REVIEW, data_type="numeric", value=score, verdict=verdict, label=label, comment=notes)
