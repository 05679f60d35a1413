import json
import os

from langfuse import Langfuse, observe, propagate_attributes
from langfuse.openai import OpenAI

langfuse = Langfuse(
    base_url=os.environ["SERVER"],
    public_key=os.environ["PUBLIC_KEY"],
    secret_key=os.environ["SECRET_KEY"],
    environment="staging",
)


@observe(as_type="agent")
def describe(question):
    parts = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": os.environ["PICTURE"]}}]
    reply = OpenAI().chat.completions.create(model="mock-model", messages=[{"role": "user", "content": parts}])
    langfuse.score_current_trace(name="accuracy", value=0.8, comment="Très clair")
    langfuse.score_current_span(name="tone", value="warm", data_type="CATEGORICAL", score_id="my-own-id")
    return reply.choices[0].message.content


authenticated = langfuse.auth_check()
with propagate_attributes(user_id="u1", session_id="s1", tags=["shop"], metadata={"tier": "gold"}):
    describe("What is this?")
langfuse.create_score(session_id="s1", name="resolved", value=1, data_type="BOOLEAN")
langfuse.shutdown()
print(json.dumps(authenticated))
