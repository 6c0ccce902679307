from searchbench import Hit, Provider, Results, Row


class Own(Provider):
    base_url = "https://own.example"
    key_env = "OWN_API_KEY"
    rows = {key: Row(search_usd=0.003) for key in ("octen", "tavily_fast")}

    async def search(self, query, limit):
        reply = await self.post("/mine", {"query": query})
        return Results([Hit(**hit) for hit in reply["results"]])
