from tracedesk.audit.actions import Action
from tracedesk.platform.access import Actor, Permission
from tracedesk.platform.database import Db
from tracedesk.platform.http.replies import Reply
from tracedesk.platform.http.routing import Routes
from tracedesk.platform.paging import PageQuery
from tracedesk.platform.schemas import Done, Id, Name
from tracedesk.scores import configs, reading, writing
from tracedesk.scores.schemas import (
    Config,
    ConfigPage,
    ConfigQuery,
    Definition,
    NewScores,
    Score,
    ScoreIds,
    ScorePage,
    ScoreQuery,
    VersionPage,
)

route = Routes("Scores")


@route("GET /score-configs", Permission.READ)
async def list_score_configs(db: Db, query: PageQuery) -> ConfigPage:
    """Every score config, by name."""
    return await configs.list_configs(db, query)


@route(
    "PUT /score-configs/{name}", Permission.MANAGE_EVALUATIONS, records=(Action.CONFIG_CREATED, Action.CONFIG_UPDATED)
)
async def put_score_config(db: Db, actor: Actor, name: Name, body: Definition) -> Reply[Config]:
    """Create a score config (201), or give it a new version if anything differs (200)."""
    config, created = await configs.put_config(db, actor, name, body)
    return Reply(config, 201 if created else 200)


@route("GET /score-configs/{name}", Permission.READ)
async def get_score_config(db: Db, name: str, query: ConfigQuery) -> Config:
    """One score config, at its latest or a given version."""
    return await configs.get_config(db, name, query.version)


@route("GET /score-configs/{name}/versions", Permission.READ)
async def list_score_config_versions(db: Db, name: str, query: PageQuery) -> VersionPage:
    """Every version of a score config, newest first, even once it is deleted."""
    return await configs.list_versions(db, name, query)


@route("DELETE /score-configs/{name}", Permission.MANAGE_EVALUATIONS, records=Action.CONFIG_DELETED)
async def delete_score_config(db: Db, actor: Actor, name: str) -> Done:
    """Delete a score config. Its scores stay, and queues keep asking for its name."""
    await configs.delete_config(db, actor, name)
    return Done(ok=True)


@route("POST /scores", Permission.WRITE_SCORES, status=201, records=Action.SCORE_REPLACED)
async def post_scores(db: Db, actor: Actor, body: NewScores) -> ScoreIds:
    """Write one score or an array of them, all or nothing."""
    return ScoreIds(ids=await writing.post_scores(db, actor, body if isinstance(body, list) else [body]))


@route("GET /scores", Permission.READ)
async def list_scores(db: Db, actor: Actor, query: ScoreQuery) -> ScorePage:
    """Scores, newest first."""
    return await reading.list_scores(db, actor, query)


@route("GET /scores/{id}", Permission.READ)
async def get_score(db: Db, actor: Actor, id: Id) -> Score:
    """One score."""
    return await reading.get_score(db, actor, id)


@route("DELETE /scores/{id}", Permission.DELETE_SCORES, records=Action.SCORE_DELETED)
async def delete_score(db: Db, actor: Actor, id: Id) -> Done:
    """Delete a score. Another author's needs an editor, an owner or the `write` scope."""
    await writing.delete_score(db, actor, id)
    return Done(ok=True)
