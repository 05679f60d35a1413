import json
import os

import tracepad

tracepad.init(os.environ["SERVER"], os.environ["SECRET_KEY"], environment="ci")
tracepad.score_configs([{"name": "correct", "data_type": "boolean", "direction": "higher"}])

dataset = tracepad.dataset("sums")
dataset.create(description="Small sums", metadata={"owner": "qa"})
cases = [{"id": tracepad.item_id(sum), "input": sum, "expected_output": "4"} for sum in ("2+2", "1+3")]
pushes = [dataset.put_items(cases), dataset.put_items(cases)]


@tracepad.observe
def answer(question):
    return "4" if question == "2+2" else "5"


with dataset.run("first", metadata={"model": "none"}) as run:
    for case in dataset.items(run.dataset_version):
        with run.item(case) as attempt:
            attempt.score("correct", float(answer(case.input) == case.expected_output))

seen = {"pushes": pushes, "run": run.get(), "items": list(run.items()), "runs": list(dataset.runs())}
dataset.run("broken").fail("the harness crashed")
print(json.dumps(seen | {"deleted": dataset.delete("sums")}))
