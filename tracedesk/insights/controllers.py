from tracedesk.audit.actions import Action
from tracedesk.insights import agreement, calibration, curating, frontier, pass_rate, trends
from tracedesk.insights.schemas import CostQuality, CostQuery, Trend, TrendQuery
from tracedesk.insights.trust_schemas import (
    Agreement,
    Calibration,
    CalibrationQuery,
    DatasetExport,
    DisagreementSelection,
    ExportedCases,
    JudgeDisagreements,
    PassRate,
    PassRateQuery,
)
from tracedesk.platform.access import Actor, Feature, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.routing import Routes
from tracedesk.queues.finding import queue_named
from tracedesk.queues.schemas import Filled

route = Routes("Reports")
MANAGE = Permission.MANAGE_EVALUATIONS


@route("GET /score-configs/{name}/trend", Permission.READ)
async def get_trend(db: Db, name: str, query: TrendQuery) -> Trend:
    """A score over time: a series for the judge and one for people, in each version. The name needs no config."""
    return await trends.trend_of(db, name, query)


@route("GET /score-configs/{name}/cost-quality", Permission.READ)
async def get_cost_quality(db: Db, name: str, query: CostQuery) -> CostQuality:
    """Each model's or release's mean cost and score, with the frontier marked."""
    return await frontier.cost_against_quality(db, name, query)


@route("GET /score-configs/{name}/calibration", Permission.READ)
async def get_calibration(db: Db, actor: Actor, name: str, query: CalibrationQuery) -> Calibration:
    """The judge's latest score against the human label on each target. Positive means pass."""
    return calibration.report_on(await calibration.gather(db, actor, name, query))


@route("GET /score-configs/{name}/disagreements", Permission.READ)
async def list_disagreements(db: Db, actor: Actor, name: str, query: CalibrationQuery) -> JudgeDisagreements:
    """Up to 1,000 targets on which the judge and people differ, the widest differences first."""
    return JudgeDisagreements(calibration.disagreements_in(await calibration.gather(db, actor, name, query)))


@route(
    "POST /queues/{name}/items/from-disagreements",
    MANAGE,
    feature=Feature.QUEUES,
    status=201,
    records=Action.ITEMS_ADDED,
)
async def queue_disagreements(db: Db, actor: Actor, name: str, body: DisagreementSelection) -> Filled:
    """Add the targets on which a judge and people differ."""
    return await calibration.queue_disagreements(db, actor, name, body)


@route("GET /queues/{name}/agreement", Permission.READ)
async def get_agreement(db: Db, actor: Actor, name: str) -> Agreement:
    """How far the reviewers agree, for each score and version, and each reviewer's record."""
    return await agreement.agreement_in(db, actor, await queue_named(db, actor, name))


@route("GET /queues/{name}/pass-rate", Permission.READ)
async def get_pass_rate(db: Db, actor: Actor, name: str, query: PassRateQuery) -> PassRate:
    """The judge's pass rate on all that the queue samples, corrected by the human labels on the sample."""
    return await pass_rate.true_pass_rate(db, await queue_named(db, actor, name), query)


@route("POST /queues/{name}/export-to-dataset", MANAGE, feature=Feature.DATASETS, records=Action.QUEUE_EXPORTED)
async def export_to_dataset(db: Db, actor: Actor, name: str, body: DatasetExport) -> ExportedCases:
    """Make a case of each completed item, or of those with one `verdict`."""
    return await curating.export_to_dataset(db, actor, await queue_named(db, actor, name), body)
