"""Which tab each step of a flow is for. A replay has other ids, so a flow counts them as they open."""

from pmcp_browser.browser.browser import Browser
from pmcp_browser.tab.tab import Tab


class FlowTabs:
    """The tabs that a replay will have had in one browser, by the ids that they have now."""

    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self.ids: list[str] = []
        self.current: str | None = None
        self._counted = len(browser.opened)

    def count_new(self, *, all_are_ours: bool) -> None:
        """A pop-up opens in a replay too. A tab that another client or a failed call made does not."""
        made = {tab.id for tab in self.browser.tabs if not tab.is_popup}
        new, self._counted = self.browser.opened[self._counted :], len(self.browser.opened)
        self.ids += [id for id in new if self.ids and id not in self.ids and (all_are_ours or id not in made)]

    def adopt(self, tab: Tab) -> None:
        if tab.id not in self.ids:
            self.ids.append(tab.id)
        self.current = tab.id

    def switch_to(self, tab: Tab) -> str | None:
        """The `tab` argument that a step on it needs."""
        before, self.current = self.current, tab.id
        return None if before == tab.id else f"#{self.ids.index(tab.id) + 1}"
