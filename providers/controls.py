"""The rows that check a board: one that knows the answers, one that knows nothing, and one with no search."""

from searchbench import Answer, Provider, Row


class Controls(Provider):
    checked_against = "every run"
    rows = {
        "control_oracle": Row(kind="oracle", label="Answers with the gold", search_usd=0),
        "control_null": Row(kind="null", label="Answers with nothing of use", search_usd=0),
        "no_search": Row(kind="no_search", label="The model alone", search_usd=0),
    }

    async def answer(self, question: str) -> Answer:
        return self.script or Answer(text="")
