import os

from openai import OpenAI
from traceloop.sdk import Traceloop
from traceloop.sdk.decorators import workflow
from traceloop.sdk.instruments import Instruments

Traceloop.init(
    app_name="shop",
    api_endpoint=os.environ["SERVER"],
    api_key=os.environ["SECRET_KEY"],
    telemetry_enabled=False,
    instruments={Instruments.OPENAI},
)


@workflow(name="describe")
def describe(question):
    Traceloop.set_association_properties({"user_id": "u1", "session_id": "s1"})
    parts = [{"type": "text", "text": question}, {"type": "image_url", "image_url": {"url": os.environ["PICTURE"]}}]
    reply = OpenAI().chat.completions.create(model="mock-model", messages=[{"role": "user", "content": parts}])
    return reply.choices[0].message.content


describe("What is this?")
print("null")
