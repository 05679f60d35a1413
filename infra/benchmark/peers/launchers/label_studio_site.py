"""Label Studio for uWSGI, set up for speed. As a script with a number, it migrates and makes that many reviewers."""

import sys
from importlib import import_module

import label_studio
from django import db
from django.conf import settings
from django.core import management, wsgi

sys.path[:0] = label_studio.__path__  # its applications import each other by their bare names
settings.DATABASES["default"]["CONN_MAX_AGE"] = None
application = wsgi.get_wsgi_application()
import_module(settings.ROOT_URLCONF)  # before the fork, so that the workers share it
db.connections.close_all()


def add_reviewers(count: int) -> None:
    from organizations.models import Organization
    from rest_framework.authtoken.models import Token
    from users.models import User

    team = None
    for who in range(count):
        person = User.objects.create_user(email=f"reviewer-{who}@example.com", password="of no use to anyone")
        team = team or Organization.create_organization(created_by=person, legacy_api_tokens_enabled=True)
        team.add_user(person)
        User.objects.filter(pk=person.pk).update(active_organization=team)
        Token.objects.filter(user=person).update(key=f"reviewer-{who}")


if __name__ == "__main__":
    management.call_command("migrate", verbosity=0)
    add_reviewers(int(sys.argv[1]))
