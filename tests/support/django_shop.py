"""Django's admin for a list of products. `running_shop` starts this file as a program.

`POST /reset?variant=…` restores the products. `restyled` changes every class and id, and the order of the
rows; `renamed` renames a button; `broken` answers a save of an existing product with a 500.
"""

import json
import re
import subprocess
import sys
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass

USER, PASSWORD = "ada", "c0rrect-h0rse!"
SEEDED = {"Nut": "0.20", "Washer": "0.05", "Wing nut": "0.40"}


@dataclass
class Shop:
    port: int

    def url(self, path="/admin/"):
        return f"http://localhost:{self.port}{path}"

    def _ask(self, path, data=None):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            self.url(path), data
        ) as answer:
            return json.load(answer)

    def reset(self, variant=""):
        self._ask(f"/reset?variant={variant}", b"")

    def history(self):
        """What Django itself has logged, as [action, product], and the products that there are."""
        return self._ask("/history")


@contextmanager
def running_shop(folder):
    command = [sys.executable, __file__, str(folder / "shop.sqlite3")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            shop = Shop(int(server.stdout.readline()))
            shop.reset()
            yield shop
        finally:
            server.kill()


variant = ""
urlpatterns = []


def restyle(get_response):
    def respond(request):
        response = get_response(request)
        if "html" in response.get("Content-Type", "") and variant == "restyled":
            html = re.sub(r'(\b(?:id|for|aria-labelledby|aria-describedby)=")', r"\1v2-", response.text)
            response.content = re.sub(r'\bclass="([^"]*)"', lambda found: f'class="v2-{len(found[1])}"', html)
        elif "html" in response.get("Content-Type", "") and variant == "renamed":
            response.content = response.text.replace("Yes, I’m sure", "Yes, remove it")
        return response

    return respond


def _configure(database):
    import django
    from django.conf import settings

    apps = [
        f"django.contrib.{name}"
        for name in ["admin", "auth", "contenttypes", "sessions", "messages", "staticfiles"]
    ]
    processors = ("template.context_processors.request", "contrib.auth.context_processors.auth")
    processors += ("contrib.messages.context_processors.messages",)
    middleware = (
        "contrib.sessions.middleware.SessionMiddleware",
        "middleware.csrf.CsrfViewMiddleware",
        "contrib.auth.middleware.AuthenticationMiddleware",
        "contrib.messages.middleware.MessageMiddleware",
    )
    settings.configure(
        SECRET_KEY="for tests",
        ALLOWED_HOSTS=["*"],
        ROOT_URLCONF="__main__",
        STATIC_URL="/static/",
        INSTALLED_APPS=[*apps, "__main__.ShopConfig"],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}},
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
        MIDDLEWARE=["__main__.restyle", *(f"django.{name}" for name in middleware)],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {"context_processors": [f"django.{name}" for name in processors]},
            }
        ],
    )
    django.setup()


def _define_site():
    from django.contrib import admin
    from django.contrib.admin.models import LogEntry
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from django.db import connection, models
    from django.http import JsonResponse
    from django.urls import path
    from django.views.decorators.csrf import csrf_exempt

    class Product(models.Model):
        name = models.CharField(max_length=80)
        price = models.DecimalField(max_digits=8, decimal_places=2)
        kind = models.CharField(max_length=20, choices=[("part", "Spare part"), ("tool", "Tool")])
        in_stock = models.BooleanField(default=False)

        class Meta:
            app_label = "shop"

        def __str__(self):
            return self.name

    @admin.register(Product)
    class ProductAdmin(admin.ModelAdmin):
        list_display = ("name", "price", "kind", "in_stock")
        list_filter = ("kind",)
        search_fields = ("name",)

        def get_ordering(self, request):
            return ["-name" if variant == "restyled" else "name"]

        def save_model(self, request, product, form, change):
            assert not (change and variant == "broken")
            product.save()

    @csrf_exempt
    def reset(request):
        global variant
        variant = request.GET["variant"]
        LogEntry.objects.all().delete()
        Product.objects.all().delete()
        Product.objects.bulk_create(
            Product(name=name, price=price, kind="part") for name, price in SEEDED.items()
        )
        return JsonResponse({})

    def history(_request):
        done = [
            [each.get_action_flag_display(), each.object_repr] for each in LogEntry.objects.order_by("id")
        ]
        return JsonResponse(
            [done, {each.name: str(each.price) for each in Product.objects.all()}], safe=False
        )

    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Product)
    User.objects.create_superuser(USER, password=PASSWORD)
    urlpatterns.extend([path("admin/", admin.site.urls), path("reset", reset), path("history", history)])


if __name__ == "__main__":
    sys.path.pop(0)  # its neighbours have the names of other packages
    from django.apps import AppConfig
    from django.contrib.staticfiles.handlers import StaticFilesHandler
    from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
    from django.core.wsgi import get_wsgi_application

    class ShopConfig(AppConfig):
        name, label = "__main__", "shop"

    class Handler(WSGIRequestHandler):
        disable_nagle_algorithm = True

    _configure(sys.argv[1])
    _define_site()
    listener = ThreadedWSGIServer(("127.0.0.1", 0), Handler)
    listener.set_app(StaticFilesHandler(get_wsgi_application()))
    print(listener.server_port, flush=True)
    listener.serve_forever()
