import json
from pathlib import Path

_FOLDER = Path(__file__).parents[1] / "traces" / "captures"

CAPTURES = [json.loads(file.read_bytes()) for file in sorted(_FOLDER.glob("*.expected.json"))]
for capture in CAPTURES:
    capture["body"] = (_FOLDER / capture["file"]).read_bytes()


def send_capture(key, capture):
    headers = {"Content-Type": capture["request"]["content_type"]}
    reply = key.http.post(capture["request"]["path"], content=capture["body"], headers=headers)
    assert reply.status_code == 200 and reply.content in (b"", b"{}"), reply.content


def text_in(value):
    if isinstance(value, dict | list):
        return "\n".join(map(text_in, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)
