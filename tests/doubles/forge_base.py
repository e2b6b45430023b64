"""What the GitLab and Gitea doubles share: routes, faults, and one repository's pull requests."""

import re

from tests.doubles.github import TOKEN
from tests.doubles.github_world import Pull
from tests.doubles.server import Double, Response


class ForgeRefusal(Exception):
    def __init__(self, status, message="", headers=None):
        self.response = Response(status, {"message": message}, headers or {})


def found(thing):
    if thing is None:
        raise ForgeRefusal(404, "404 Not Found")
    return thing


class ForgeDouble(Double):
    """A subclass has `routes`, from "METHOD pattern" to the name of a method."""

    base_path = "/code"

    def __init__(self):
        super().__init__()
        self.site = self.url + self.base_path
        self.pulls = {}
        self.members = {"reviewer", "author"}
        self.asked = []  # The routes, in order.
        self._faults = {}

    def add(self, files, **more):
        number = len(self.pulls) + 1
        self.pulls[number] = Pull(number, files, **more)
        return self.pulls[number]

    def fail(self, route, fault, *, arrives=False):
        """Answer the route's next request with a fault. One that `arrives` is acted on first."""
        self._faults.setdefault(route, []).append((fault, arrives))

    def respond(self, request):
        for pattern, route in self.routes.items():
            line = f"{request.method} {request.path.removeprefix(self.base_path)}"
            if request.path.startswith(self.base_path) and (match := re.fullmatch(pattern, line)):
                with self.lock:
                    self.asked.append(route)
                    fault, arrives = (self._faults.get(route) or [(None, True)]).pop(0)
                    response = self._answer(route, request, match.groupdict()) if arrives else None
                return fault or response
        return Response(404, {"message": "404 Not Found"})

    def file_at(self, path, commit):
        trees = (pull.tree(commit) for pull in self.pulls.values())
        return Response(200, found(next((tree[path] for tree in trees if tree.get(path) is not None), None)))

    def _answer(self, route, request, names):
        try:
            token = self.token_in(request)
            if token not in ("", TOKEN) or (not token and (request.method != "GET" or route == "user")):
                raise ForgeRefusal(401, "401 Unauthorized")
            if "pull" in names:
                names["pull"] = found(self.pulls.get(int(names["pull"])))
            body = getattr(self, f"_{route}")(request, **names)
            return body if isinstance(body, Response) else Response(200, body)
        except ForgeRefusal as refusal:
            return refusal.response
