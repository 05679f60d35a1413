"""An audit entry in plain words."""

from typing import Any

from tracedesk.audit.actions import Action

_NOUNS = {"annotation_queue": "queue", "annotation_item": "item", "price": "price of", "webhook": "webhook to"}
# What follows the actor. `{}` is the target. Any other action reads "<verb> the <noun> {}".
_PHRASES = {
    Action.PLAN_CHANGED: "changed the plan of {}",
    Action.UPGRADE_REQUESTED: "asked to upgrade {}",
    Action.UPGRADE_DECLINED: "declined to upgrade {}",
    Action.PROVIDER_SET: "set up single sign-on for {}",
    Action.PROVIDER_REMOVED: "removed single sign-on from {}",
    Action.SECRET_KEY_ROTATED: "began to use a new secret key",
    Action.PROJECT_PURGED: "removed for good the data of the deleted project {}",
    Action.RETENTION_CHANGED: "changed how long {} keeps its traces",
    Action.RETENTION_APPLIED: "deleted what had expired in {}",
    Action.USER_ERASED: "erased the data of {}",
    Action.LOG_EXPORTED: "exported {}",
    Action.ACCESS_EXPORTED: "exported {}",
    Action.SIGNED_IN: "signed in",
    Action.SIGN_IN_FAILED: "failed to sign in as {}",
    Action.SIGNED_OUT: "signed out",
    Action.PASSWORD_CHANGED: "changed the password of {}",
    Action.PASSWORD_RESET: "reset the password of {}",
    Action.RECOVERY_OFFERED: "made a recovery link for {}",
    Action.EMAIL_CONFIRMED: "confirmed the address {}",
    Action.TWO_FACTOR_ENABLED: "turned on two-factor sign-in for {}",
    Action.TWO_FACTOR_DISABLED: "turned off two-factor sign-in for {}",
    Action.RECOVERY_CODES_RENEWED: "renewed the recovery codes of {}",
    Action.PROVIDER_LINKED: "connected single sign-on to {}",
    Action.MEMBER_INVITED: "invited {}",
    Action.INVITATION_WITHDRAWN: "withdrew the invitation of {}",
    Action.MEMBER_ADDED: "gave a role to {}",
    Action.MEMBER_UPDATED: "changed the role of {}",
    Action.MEMBERSHIP_KEPT: "kept the roles that came with the recovered account {}",
    Action.TRACES_DELETED: "deleted traces: {}",
    Action.TRACES_IMPORTED: "imported traces from {}",
    Action.CASES_CHANGED: "changed the cases of the dataset {}",
    Action.ITEMS_ADDED: "added items to the queue {}",
    Action.ITEM_DISPUTED: "gave the last review of {}, on which its reviewers differ",
    Action.REVIEW_WITHDRAWN: "took back their review of {}",
}
_BY_VERB = {action.verb: phrase for action, phrase in _PHRASES.items()}


def phrase(action: str) -> tuple[str, str, str]:
    """The words before the target, "{}" if it is named, and the words after it."""
    noun, _, verb = action.partition(".")
    return _BY_VERB.get(action, f"{verb} the {_NOUNS.get(noun, noun.replace('_', ' '))} {{}}").partition("{}")


def changes(details: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each setting with its value before and after. Both are empty where the log keeps no value."""
    before, after = details.get("before", {}), details.get("after", {})
    names = dict.fromkeys([*details.get("changed", ()), *after, *before])
    return [(name.replace("_", " "), _words(before.get(name)), _words(after.get(name))) for name in names]


def facts(details: dict[str, Any]) -> list[tuple[str, str]]:
    shown = {name: value for name, value in details.items() if name not in ("before", "after", "changed", "queue")}
    return [(name.replace("_", " "), _words(value)) for name, value in shown.items() if _words(value)]


def _words(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(
            f"{name.replace('annotation_', '').replace('_', ' ')} {_words(one)}" for name, one in value.items() if one
        )
    if isinstance(value, list):
        return ", ".join(map(_words, value[:12])) + (", …" if value[12:] else "")
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:,.15g}" if isinstance(value, int | float) else str(value)
