import pytest
import trustme

from tests.support.lab_sites import authority

pytestmark = pytest.mark.anyio


async def test_a_certificate_from_an_unknown_authority_is_refused(scene, executable):
    async with scene.browser(executable=executable) as agent:
        # With no scheme, https is tried, and a bad certificate is no reason to fall back to http.
        for url in ("https://shop.test/", "shop.test"):
            assert "certificate" in await agent.refused("browser_navigate", url=url)
        assert scene.shop.requests == []
        await agent.do("browser_navigate", url="http://shop.test/")


async def test_a_companys_authority_is_trusted_and_the_other_checks_stay(scene, lab, executable):
    bad = [scene.site(f"{kind}.test", certificate=kind) for kind in ("expired", "misnamed", "untrusted")]
    # A bundle as people keep one: with other authorities, comments, one of them twice, and CRLF.
    bundle = b"# Ours\n".join(each.cert_pem.bytes() for each in (trustme.CA(), authority(), authority()))
    (scene.home / "company.pem").write_bytes(bundle.replace(b"\n", b"\r\n"))
    async with scene.browser(executable=executable, ca_certificates=["company.pem"]) as agent:
        assert "https://shop.test/" in await agent.do("browser_navigate", url="shop.test")
        assert "This is shop.test" in await agent.do("browser_snapshot")
        for site in bad:
            refusal = await agent.refused("browser_navigate", url=site.url(scheme="https"))
            assert "certificate" in refusal and site.host in refusal
    assert [site.requests for site in bad] == [[], [], []]


async def test_an_unconfined_browser_trusts_it_too(scene, lab):
    async with scene.browser("--unconfined", ca_certificates=[str(lab.ca_file)]) as agent:
        await agent.do("browser_navigate", url="https://shop.test/")
    assert scene.shop.paths() == ["/"]
