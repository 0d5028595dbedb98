"""An agent's work in Django's admin, by refs, with the looks and the slips that an agent makes."""

from tests.support.client import ref_of
from tests.support.django_shop import PASSWORD, SEEDED, USER

HISTORY = [[["Addition", "Bolt"], ["Change", "Bolt"], ["Deletion", "Bolt"]], SEEDED]


async def record_in_django(agent, shop, **options):
    """Sign in, create, filter, edit and delete. Gives the reply to `stop`."""

    async def ref(role, name):
        return ref_of(await agent.do("browser_snapshot"), role, name)

    async def click(role, name):
        await agent.do("browser_click", ref=await ref(role, name))

    await agent.do("browser_record", action="start", **options)
    await agent.do("browser_navigate", url=shop.url())
    await agent.do("browser_type", ref=await ref("textbox", "Username:"), text=USER)
    await agent.do("browser_type", ref=await ref("textbox", "Password:"), text=PASSWORD, submit=True)
    await agent.do("browser_wait", text="Site administration")
    await agent.refused("browser_click", ref=99999)
    await click("link", "Products")
    await click("link", "Add product")
    values = {"Name:": "Bolt", "Price:": "1.50", "Kind:": "Tool", "In stock": True}
    roles = ("textbox", "textbox", "combobox", "checkbox")
    fields = [
        {"ref": await ref(role, name), "value": values[name]}
        for role, name in zip(roles, values, strict=True)
    ]
    await agent.do("browser_fill", fields=fields)
    await click("button", "Save")
    await agent.do("browser_wait", text="was added successfully")
    await click("link", "Tool")
    await agent.do("browser_wait", text="Washer", gone=True)
    await agent.do("browser_screenshot")
    await click("link", "Bolt")
    await agent.do("browser_type", selector="#id_price", text="1.75", clear=True)
    await click("button", "Save")
    await agent.do("browser_wait", text="was changed successfully")
    await agent.do("browser_click", selector='row "1.75" >> link "Bolt"')
    await click("link", "Delete")
    await click("button", "Yes, I’m sure")
    await agent.do("browser_wait", text="was deleted successfully")
    return await agent.do("browser_record", action="stop", name="products")
