"""Everything that the log records."""

from enum import Enum


class Action(Enum):
    """Its name in the log, the type of its target, and the only details that it may carry.

    An entry can never be erased, so a detail is an id, a name, a role, a setting or a count: never an
    answer, a comment, a filter's value, or an end user's or thread's id.
    """

    ORG_CREATED = "organisation.created", "organisation", "plan"
    ORG_UPDATED = "organisation.updated", "organisation", "before after changed"
    PLAN_CHANGED = "plan.changed", "organisation", "before after"
    UPGRADE_REQUESTED = "plan.upgrade_requested", "organisation", "plan"
    UPGRADE_DECLINED = "plan.upgrade_declined", "organisation", "plan"
    ORG_SUSPENDED = "organisation.suspended", "organisation", ""
    ORG_RESUMED = "organisation.resumed", "organisation", ""
    PROVIDER_SET = "single_sign_on.updated", "organisation", "before after changed"
    PROVIDER_REMOVED = "single_sign_on.removed", "organisation", ""
    SECRET_KEY_ROTATED = "secret_key.rotated", "organisation", ""
    PROJECT_CREATED = "project.created", "project", ""
    PROJECT_UPDATED = "project.updated", "project", "before after"
    PROJECT_DELETED = "project.deleted", "project", "deleted"
    PROJECT_RESTORED = "project.restored", "project", ""
    PROJECT_PURGED = "project.purged", "project", ""
    RETENTION_CHANGED = "retention.updated", "project", "before after deleted"
    RETENTION_APPLIED = "retention.applied", "project", "deleted"
    USER_ERASED = "end_user.erased", "end_user", "deleted"

    WEBHOOK_CREATED = "webhook.created", "webhook", "after"
    WEBHOOK_UPDATED = "webhook.updated", "webhook", "before after changed"
    WEBHOOK_DELETED = "webhook.deleted", "webhook", ""
    LOG_EXPORTED = "audit_log.exported", "audit_log", "format"
    ACCESS_EXPORTED = "access_review.exported", "access_review", "format"

    SIGNED_IN = "account.signed_in", "account", "method"
    SIGN_IN_FAILED = "account.sign_in_failed", "account", "method"
    SIGNED_OUT = "account.signed_out", "account", ""
    ACCOUNT_UPDATED = "account.updated", "account", "before after"
    PASSWORD_CHANGED = "account.password_changed", "account", ""
    PASSWORD_RESET = "account.password_reset", "account", "method taken_back"
    RECOVERY_OFFERED = "account.recovery_link_created", "account", ""
    EMAIL_CONFIRMED = "account.email_confirmed", "account", ""
    TWO_FACTOR_ENABLED = "account.two_factor_enabled", "account", ""
    TWO_FACTOR_DISABLED = "account.two_factor_disabled", "account", ""
    RECOVERY_CODES_RENEWED = "account.recovery_codes_renewed", "account", ""
    PROVIDER_LINKED = "account.provider_linked", "account", ""
    ACCOUNT_DISABLED = "account.disabled", "account", ""
    ACCOUNT_ENABLED = "account.enabled", "account", ""
    ACCOUNT_DELETED = "account.deleted", "account", ""

    MEMBER_INVITED = "member.invited", "invitation", "role queues until"
    INVITATION_WITHDRAWN = "member.invitation_withdrawn", "invitation", "role"
    MEMBER_ADDED = "member.added", "account", "role until"
    MEMBER_UPDATED = "member.updated", "account", "before after"
    MEMBERSHIP_KEPT = "member.kept_after_recovery", "account", ""
    MEMBER_REMOVED = "member.removed", "account", "role"
    KEY_CREATED = "key.created", "key", "scopes expires_at"
    KEY_REVOKED = "key.revoked", "key", ""

    CONFIG_CREATED = "score_config.created", "score_config", "version after"
    CONFIG_UPDATED = "score_config.updated", "score_config", "version before after changed"
    CONFIG_DELETED = "score_config.deleted", "score_config", "version"
    SCORE_REPLACED = "score.replaced", "score", "ids"
    SCORE_DELETED = "score.deleted", "score", "trace_id"
    TRACES_DELETED = "trace.deleted", "trace", "deleted"
    TRACES_IMPORTED = "trace.imported", "trace", "imported existing"
    PRICE_SET = "price.updated", "price", "before after"
    PRICE_DELETED = "price.deleted", "price", ""

    DATASET_CREATED = "dataset.created", "dataset", ""
    DATASET_UPDATED = "dataset.updated", "dataset", ""
    DATASET_DELETED = "dataset.deleted", "dataset", "deleted"
    CASES_CHANGED = "dataset.cases_changed", "dataset", "version cases"
    RUN_STARTED = "run.started", "run", "dataset version"
    RUN_FINISHED = "run.finished", "run", "status"

    QUEUE_CREATED = "annotation_queue.created", "annotation_queue", "after"
    QUEUE_UPDATED = "annotation_queue.updated", "annotation_queue", "before after changed settled"
    QUEUE_DELETED = "annotation_queue.deleted", "annotation_queue", "deleted"
    QUEUE_ARCHIVED = "annotation_queue.archived", "annotation_queue", ""
    QUEUE_UNARCHIVED = "annotation_queue.unarchived", "annotation_queue", ""
    QUEUE_POPULATED = "annotation_queue.populated", "annotation_queue", "added existing matched"
    QUEUE_EXPORTED = "annotation_queue.exported", "annotation_queue", "format dataset"
    ITEMS_ADDED = "annotation_item.added", "annotation_queue", "added existing matched"
    ITEM_CLAIMED = "annotation_item.claimed", "annotation_item", "queue annotator"
    ITEM_RELEASED = "annotation_item.released", "annotation_item", "queue annotator"
    ITEM_REVIEWED = "annotation_item.reviewed", "annotation_item", "queue annotator outcome"
    ITEM_COMPLETED = "annotation_item.completed", "annotation_item", "queue annotator"
    ITEM_SKIPPED = "annotation_item.skipped", "annotation_item", "queue annotator"
    ITEM_DISPUTED = "annotation_item.disputed", "annotation_item", "queue annotator"
    ITEM_RESOLVED = "annotation_item.resolved", "annotation_item", "queue annotator"
    REVIEW_WITHDRAWN = "annotation_item.review_withdrawn", "annotation_item", "queue annotator"
    ITEM_REOPENED = "annotation_item.reopened", "annotation_item", "queue annotator before"
    ITEM_REMOVED = "annotation_item.removed", "annotation_item", "queue before"

    def __init__(self, verb: str, target_type: str, details: str) -> None:
        self.verb = verb
        self.target_type = target_type
        self.details = frozenset(details.split())


OF_A_REVIEW = (Action.ITEM_COMPLETED, Action.ITEM_REVIEWED, Action.ITEM_DISPUTED)
# Why some routes record nothing.
NEW_DATA = "traces are the data itself; only deleting them is recorded"
ONLY_A_LINK = "it only mails a link, and following that is recorded"
