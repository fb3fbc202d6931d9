"""How the browser presents itself to pages: size, device, place, time zone and cookies."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from tipeline.connectors.browser.elements import shared_help
from tipeline.connectors.browser.session import Browser
from tipeline.sdk import Context, DataError, Effect, Field, Number, Row, Secret, action, choices_hint

_FAILED = "The browser did not take the setting"


@dataclass(frozen=True)
class Coordinates:
    latitude: Annotated[Number, Field(minimum=-90, maximum=90)]
    longitude: Annotated[Number, Field(minimum=-180, maximum=180)]
    accuracy: Number = 0


@dataclass(frozen=True)
class Cookie:
    name: str
    value: Secret = ""
    domain: str | None = None
    path: str = "/"
    expires: Number = -1
    http_only: bool = False
    secure: bool = False
    same_site: str = "Lax"


@action(Effect.SESSION, title="Act as a phone or tablet", sentence="Act as {device}", keywords="web emulate mobile")
@shared_help
def emulate_device(run: Context, browser: Browser, device: str) -> bool:
    """Takes on a device's screen and name.

    Args:
        device: Such as iPhone 15 or Pixel 7.
    """
    if device not in (devices := browser.driver.devices):
        raise DataError(f"There is no device “{device}”. {choices_hint(device, devices)}")
    found = devices[device]
    with browser.doing(run, _FAILED) as page:
        page.set_viewport_size(found["viewport"])
        metrics = {"deviceScaleFactor": found["device_scale_factor"], "mobile": found["is_mobile"]}
        browser.devtools("Emulation.setDeviceMetricsOverride", **found["viewport"], **metrics)
        browser.devtools("Emulation.setTouchEmulationEnabled", enabled=found["has_touch"])
        browser.devtools("Emulation.setUserAgentOverride", userAgent=found["user_agent"])
    browser.mobile = found["is_mobile"]
    return True


@action(
    Effect.SESSION,
    title="Set the browser's place",
    sentence="Tell pages that the place is {coordinates}",
    keywords="web gps",
)
@shared_help
def set_geolocation(run: Context, browser: Browser, coordinates: Coordinates) -> bool:
    """Lets pages ask where the browser is, and sets the answer.

    Args:
        coordinates: Latitude and longitude in degrees, and accuracy in metres.
    """
    with browser.doing(run, _FAILED):
        browser.context.grant_permissions(["geolocation"])
        browser.context.set_geolocation(asdict(coordinates))  # type: ignore[arg-type]
    return True


@action(Effect.SESSION, title="Set the browser's time zone", sentence="Use the time zone {timezoneId}", keywords="web")
@shared_help
def emulate_timezone(run: Context, browser: Browser, timezone_id: Annotated[str, Field(label="Time zone")]) -> bool:
    """Shows pages another time zone than this computer's.

    Args:
        timezone_id: Such as Europe/Berlin.
    """
    with browser.doing(run, _FAILED):
        browser.devtools("Emulation.setTimezoneOverride", timezoneId=timezone_id)
    return True


@action(
    Effect.READS,
    title="Does the browser run scripts?",
    sentence="See whether scripts run",
    result="enabled",
    keywords="web",
)
@shared_help
def is_java_script_enabled(run: Context, browser: Browser) -> bool:
    """Gives true unless a policy keeps pages from running JavaScript."""
    with browser.doing(run, "Asking the browser failed") as page:
        return bool(page.evaluate("matchMedia('(scripting: enabled)').matches"))


@action(
    Effect.SESSION, title="Set the browser's name", sentence="Call the browser {userAgent}", keywords="web user agent"
)
@shared_help
def set_user_agent(run: Context, browser: Browser, user_agent: str) -> bool:
    """Changes the name that the browser gives to sites.

    Args:
        user_agent: The whole User-Agent text.
    """
    with browser.doing(run, _FAILED):
        browser.devtools("Emulation.setUserAgentOverride", userAgent=user_agent)
    return True


@action(
    Effect.READS, title="Get the browser's name", sentence="Get the browser's name", result="agent", keywords="web user"
)
@shared_help
def get_user_agent(run: Context, browser: Browser) -> str:
    """Gives the name that the browser gives to sites."""
    with browser.doing(run, "Asking the browser failed") as page:
        return str(page.evaluate("navigator.userAgent"))


@action(
    Effect.SESSION, title="Turn the browser's cache on or off", sentence="Set the cache to {enabled}", keywords="web"
)
@shared_help
def set_cache_enabled(run: Context, browser: Browser, enabled: bool) -> bool:
    """Without its cache, the browser fetches everything anew.

    Args:
        enabled: Whether to use it.
    """
    with browser.doing(run, _FAILED):
        browser.devtools("Network.enable")
        browser.devtools("Network.setCacheDisabled", cacheDisabled=not enabled)
    return True


@action(
    Effect.READS, title="Get the page's size", sentence="Get the page's size", result="size", keywords="web viewport"
)
@shared_help
def get_viewport(run: Context, browser: Browser) -> Row:
    """Gives width, height, isMobile, isLandscape and deviceScaleFactor."""
    with browser.doing(run, "Asking the browser failed") as page:
        size: Any = page.viewport_size
        shape = {"isMobile": browser.mobile, "isLandscape": size["width"] > size["height"]}
        return {**size, **shape, "deviceScaleFactor": page.evaluate("devicePixelRatio")}


@action(
    Effect.SESSION, title="Set the page's size", sentence="Make the page {width} by {height}", keywords="web viewport"
)
@shared_help
def set_viewport(run: Context, browser: Browser, width: int, height: int) -> bool:
    """Resizes the page.

    Args:
        width: In pixels.
        height: In pixels.
    """
    with browser.doing(run, _FAILED) as page:
        page.set_viewport_size({"width": width, "height": height})
    return True


@action(Effect.SESSION, title="Add styles to the page", sentence="Add styles to the page", keywords="web css hide")
@shared_help
def add_style_tag(run: Context, browser: Browser, css: Annotated[str, Field(label="CSS", editor="multiline")]) -> bool:
    """Changes how the page looks, for example before a picture is taken.

    Args:
        css: The style rules.
    """
    with browser.doing(run, _FAILED) as page:
        page.add_style_tag(content=css)
    return True


@action(Effect.READS, title="Get the cookies", sentence="Get the browser's cookies", result="cookies", keywords="web")
@shared_help
def get_cookies(run: Context, browser: Browser) -> list[Row]:
    """Gives the browser's cookies. Their values are kept out of the records."""
    with browser.doing(run, "Asking the browser failed"):
        cookies: list[Row] = [dict(cookie) for cookie in browser.context.cookies()]
    run.secrets.hide([cookie["value"] for cookie in cookies if len(cookie["value"]) >= 8])
    return cookies


@action(Effect.SESSION, title="Set cookies", sentence="Set cookies", keywords="web login")
@shared_help
def set_cookies(run: Context, browser: Browser, cookies: list[Cookie]) -> bool:
    """Gives the browser cookies, such as those of an earlier login.

    Args:
        cookies: Each with a name and a value. Without a domain, it is for the page that is open.
    """
    with browser.doing(run, _FAILED) as page:
        host = page.evaluate("location.hostname")
        for cookie in cookies:
            flags = {"httpOnly": cookie.http_only, "secure": cookie.secure, "sameSite": cookie.same_site}
            place = {"domain": cookie.domain or host, "path": cookie.path, "expires": cookie.expires}
            whole: Any = {"name": cookie.name, "value": cookie.value} | place | flags
            browser.context.add_cookies([whole])
    return True


@action(Effect.SESSION, title="Delete cookies", sentence="Delete cookies", keywords="web logout")
@shared_help
def delete_cookies(run: Context, browser: Browser, cookies: list[Cookie]) -> bool:
    """Takes cookies from the browser.

    Args:
        cookies: Each by its name, and by its domain if given.
    """
    with browser.doing(run, _FAILED):
        for cookie in cookies:
            browser.context.clear_cookies(name=cookie.name, domain=cookie.domain)
    return True
