import pytest

pytestmark = pytest.mark.anyio


async def test_a_certificate_from_an_unknown_authority_is_refused(scene, executable):
    async with scene.browser(executable=executable) as agent:
        # With no scheme, https is tried, and a bad certificate is no reason to fall back to http.
        for url in ("https://shop.test/", "shop.test"):
            assert "certificate" in await agent.refused("browser_navigate", url=url)
        assert scene.shop.requests == []
        await agent.do("browser_navigate", url="http://shop.test/")


async def test_a_companys_authority_is_trusted_and_the_other_checks_stay(scene, lab):
    bad = [scene.site(f"{kind}.test", certificate=kind) for kind in ("expired", "misnamed", "untrusted")]
    async with scene.browser(ca_certificates=[str(lab.ca_file)]) as agent:
        assert "https://shop.test/" in await agent.do("browser_navigate", url="shop.test")
        assert "This is shop.test" in await agent.do("browser_snapshot")
        for site in bad:
            refusal = await agent.refused("browser_navigate", url=site.url(scheme="https"))
            assert "certificate" in refusal and site.host in refusal
    assert [site.requests for site in bad] == [[], [], []]
