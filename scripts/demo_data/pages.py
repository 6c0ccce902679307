"""Three pages for each company, so that no one page answers a question of several conditions."""

from collections.abc import Iterator

from scripts.demo_data.facts import Company


def url(company: Company, page: str) -> str:
    return f"https://demo.invalid/{company.slug}/{page}"


def pages(company: Company) -> Iterator[dict[str, str]]:
    for page, sentences in {"profile": _profile, "history": _history, "figures": _figures}.items():
        if text := " ".join(sentences(company)):
            yield {"url": url(company, page), "title": f"{company.name}: {page}", "text": text}


def _profile(company: Company) -> Iterator[str]:
    yield f"{company.name} is a member of the {' and the '.join(company.indices)}."
    if company.sector:
        yield f"It is in the {company.sector} sector."
    if company.place:
        yield f"It is headquartered in {company.place.removesuffix('.')}."
    if company.ticker:
        yield f"Its shares trade under the ticker {company.ticker}."
    if company.domain:
        yield f"Its website is {company.domain}."


def _history(company: Company) -> Iterator[str]:
    if company.chief:
        yield f"The chief executive of {company.name} is {company.chief.removesuffix('.')}."
    if company.founded:
        yield f"{company.name} was founded in {company.founded}."


def _figures(company: Company) -> Iterator[str]:
    if revenue := company.revenue:
        yield f"{company.name} had revenue of {revenue.amount} in {revenue.year}."
    if income := company.net_income:
        yield f"{'It' if revenue else company.name} had net income of {income.amount} in {income.year}."
    if staff := company.employees:
        subject = "It" if revenue or income else company.name
        yield f"{subject} had {'about ' * staff.is_rough}{staff.people:,} employees in {staff.year}."
