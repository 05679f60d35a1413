"""Everything that the log records."""

from enum import Enum


class Action(Enum):
    """Its name in the log, the type of its target, and the only details that it may carry.

    An entry can never be erased, so a detail is an id, a name, a role, a setting or a count: never an
    answer, a comment, a filter's value, or an end user's or thread's id.
    """

    ORG_CREATED = "organisation.created", "organisation", "plan"
    ORG_UPDATED = "organisation.updated", "organisation", "before after"
    PLAN_CHANGED = "plan.changed", "organisation", "before after"
    PROJECT_CREATED = "project.created", "project", ""
    PROJECT_UPDATED = "project.updated", "project", "before after"

    SIGNED_IN = "account.signed_in", "account", ""
    SIGN_IN_FAILED = "account.sign_in_failed", "account", ""
    SIGNED_OUT = "account.signed_out", "account", ""
    ACCOUNT_UPDATED = "account.updated", "account", "before after"
    ACCOUNT_DISABLED = "account.disabled", "account", ""
    ACCOUNT_ENABLED = "account.enabled", "account", ""
    ACCOUNT_DELETED = "account.deleted", "account", ""

    MEMBER_INVITED = "member.invited", "invitation", "role queues"
    MEMBER_ADDED = "member.added", "account", "role"
    MEMBER_UPDATED = "member.updated", "account", "before after"
    MEMBER_REMOVED = "member.removed", "account", "role"
    KEY_CREATED = "key.created", "key", "scopes"
    KEY_REVOKED = "key.revoked", "key", ""

    CONFIG_CREATED = "score_config.created", "score_config", "version after"
    CONFIG_UPDATED = "score_config.updated", "score_config", "version before after changed"
    CONFIG_DELETED = "score_config.deleted", "score_config", "version"
    SCORE_REPLACED = "score.replaced", "score", "ids"
    SCORE_DELETED = "score.deleted", "score", "trace_id"
    TRACES_DELETED = "trace.deleted", "trace", "deleted"

    QUEUE_CREATED = "annotation_queue.created", "annotation_queue", "after"
    QUEUE_UPDATED = "annotation_queue.updated", "annotation_queue", "before after changed"
    QUEUE_DELETED = "annotation_queue.deleted", "annotation_queue", "deleted"
    ITEMS_ADDED = "annotation_item.added", "annotation_queue", "added existing matched"
    ITEM_CLAIMED = "annotation_item.claimed", "annotation_item", "queue annotator"
    ITEM_RELEASED = "annotation_item.released", "annotation_item", "queue annotator"
    ITEM_REVIEWED = "annotation_item.reviewed", "annotation_item", "queue annotator outcome"
    ITEM_COMPLETED = "annotation_item.completed", "annotation_item", "queue annotator"
    ITEM_SKIPPED = "annotation_item.skipped", "annotation_item", "queue annotator"
    ITEM_REOPENED = "annotation_item.reopened", "annotation_item", "queue annotator before"
    ITEM_REMOVED = "annotation_item.removed", "annotation_item", "queue before"

    def __init__(self, verb: str, target_type: str, details: str) -> None:
        self.verb = verb
        self.target_type = target_type
        self.details = frozenset(details.split())
