"""One repository on a loopback GitHub that enforces paging, anchors, size limits and permissions."""

import base64
import re
import time
from typing import NamedTuple
from urllib.parse import unquote, urlencode

from tests.doubles.github_graph import Graph, small_schema
from tests.doubles.github_world import Pull, Review, moment, sha
from tests.doubles.server import Double, Response

TOKEN = "token-of-the-reviewer"
BODY_LIMIT = 65_536
COMMENT_LIMIT = 30  # In one review.
PATCH_LIMIT = 500_000

_PULL = "/repos/{owner}/{repo}/pulls/{pull_number}"
# The paths are written as in GitHub's OpenAPI description, where the live tests look them up.
ROUTES = {
    ("GET", "/user"): "user",
    ("GET", "/search/issues"): "search",
    ("GET", "/orgs/{org}/members/{username}"): "org_member",
    ("GET", "/repos/{owner}/{repo}/collaborators/{username}"): "collaborator",
    ("GET", "/repos/{owner}/{repo}/contents/{path}"): "contents",
    ("GET", "/repos/{owner}/{repo}/compare/{basehead}"): "compare",
    ("GET", "/repos/{owner}/{repo}/commits/{ref}/check-runs"): "check_runs",
    ("GET", "/repos/{owner}/{repo}/commits/{ref}/status"): "statuses",
    ("GET", "/repos/{owner}/{repo}/pulls"): "pulls",
    ("GET", "/repos/{owner}/{repo}/pulls/comments/{comment_id}/reactions"): "reactions",
    ("GET", "/repos/{owner}/{repo}/issues/{issue_number}/comments"): "conversation",
    ("GET", _PULL): "pull",
    ("GET", _PULL + "/files"): "files",
    ("GET", _PULL + "/commits"): "commits",
    ("GET", _PULL + "/comments"): "comments",
    ("GET", _PULL + "/reviews"): "reviews",
    ("POST", _PULL + "/reviews"): "new_review",
    ("POST", _PULL + "/comments/{comment_id}/replies"): "new_reply",
    ("POST", "/graphql"): "graphql",
}
_STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


class Exchange(NamedTuple):
    route: str
    request: object
    response: object


class Refusal(Exception):
    def __init__(self, status, message, errors=None, headers=None):
        body = {"message": message, "documentation_url": "https://docs.github.com/rest"}
        self.response = Response(status, body | ({"errors": errors} if errors else {}), headers or {})


def unprocessable(reason):
    return Refusal(422, "Unprocessable Entity", [reason])


def rate_limited(seconds):
    headers = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": int(time.time()) + seconds}
    return Refusal(403, "API rate limit exceeded for user ID 1.", headers=headers).response


class GitHubDouble(Double):
    name = "acme/shop"

    def __init__(self):
        super().__init__()
        self.pulls = {}
        self.tokens = {TOKEN: "reviewer"}
        self.members = {"reviewer": "MEMBER", "maintainer": "COLLABORATOR"}
        self.read_only = set()  # Logins whose token cannot write.
        self.contents_read_only = set()  # Logins whose token can review, but not resolve threads.
        self.private = False
        self.clone_url = ""
        self.schema = small_schema()
        self.exchanges = []
        self._faults = []

    def add(self, files, number=None, **more):
        number = number or len(self.pulls) + 1
        self.pulls[number] = Pull(number, files, **more)
        return self.pulls[number]

    def link(self, pull):
        return f"https://github.com/{self.name}/pull/{pull.number}"

    def fail(self, route, fault, *, times=1, skip=0, arrives=False):
        """Answer with a fault, or a function's result. A request that `arrives` is acted on first."""
        self._faults.append(
            {"route": route, "fault": fault, "times": times, "skip": skip, "arrives": arrives}
        )

    def asked(self, route):
        return [exchange.request for exchange in self.exchanges if exchange.route == route]

    def may_read(self, login):
        return not self.private or login in self.members

    def association(self, login):
        return self.members.get(login, "NONE")

    def respond(self, request):
        route, names = _routed(request)
        with self.lock:
            fault = self._fault(route)
            response = self._answer(route, names, request) if not fault or fault["arrives"] else None
            self.exchanges.append(Exchange(route, request, response))
        injected = fault and (fault["fault"]() if callable(fault["fault"]) else fault["fault"])
        return injected or response

    def _fault(self, route):
        for fault in self._faults:
            if fault["route"] == route and fault["times"]:
                fault["skip"] -= 1
                if fault["skip"] < 0:
                    fault["times"] -= 1
                    return fault
        return None

    def _answer(self, route, names, request):
        try:
            viewer = self._viewer(route, request)
            if "owner" in names:
                if f"{names.pop('owner')}/{names.pop('repo')}".lower() != self.name or not self.may_read(
                    viewer
                ):
                    raise Refusal(404, "Not Found")
                if request.method == "POST" and viewer in self.read_only:
                    raise Refusal(403, "Resource not accessible by personal access token")
            if "pull_number" in names:
                names["pull"] = _found(self.pulls.get(int(names.pop("pull_number"))))
            body = getattr(self, f"_{_found(route)}")(request, viewer, **names)
            return body if isinstance(body, Response) else Response(200, body)
        except Refusal as refusal:
            return refusal.response

    def _viewer(self, route, request):
        token = request.headers.get("authorization", "").partition(" ")[2]
        if token and token not in self.tokens:
            raise Refusal(401, "Bad credentials")
        if not token and (request.method == "POST" or route in ("user", "search", "collaborator")):
            raise Refusal(401, "Requires authentication")
        return self.tokens.get(token)

    def _paged(self, request, items, key=None):
        size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        following = f"{self.url}{request.path}?{urlencode(request.query | {'page': page + 1})}"
        headers = {"link": f'<{following}>; rel="next"'} if page * size < len(items) else {}
        part = items[(page - 1) * size : page * size]
        return Response(200, {"total_count": len(items), key: part} if key else part, headers)

    def _graphql(self, request, viewer):
        sent = request.json
        return Graph(self, viewer).answer(self.schema, sent["query"], sent["variables"])

    def _user(self, request, viewer):
        if viewer.endswith("[bot]"):
            raise Refusal(403, "Resource not accessible by integration")
        return _account(viewer)

    def _search(self, request, viewer):
        terms = dict(term.split(":") for term in request.query["q"].split() if term.endswith(":@me"))
        found = [
            {
                "number": pull.number,
                "title": pull.title,
                "user": _account(pull.author),
                "updated_at": moment(pull.number),
                "repository_url": f"{self.url}/repos/{self.name}",
            }
            for pull in self.pulls.values()
            if pull.state == "open"
            and viewer in (pull.requested if "review-requested" in terms else [pull.author])
        ]
        return self._paged(request, found, "items")

    def _collaborator(self, request, viewer, username):
        if viewer not in self.members:
            raise Refusal(403, "Must have push access to view repository collaborators.")
        return Response(204) if username in self.members else _found(None)

    def _org_member(self, request, viewer, org, username):
        if self.association(viewer) != "MEMBER":
            return Response(302, b"", {"location": f"{self.url}/orgs/{org}/public_members/{username}"})
        return Response(204) if self.association(username) == "MEMBER" else _found(None)

    def _contents(self, request, viewer, path):
        path, trees = unquote(path), (pull.tree(request.query["ref"]) for pull in self.pulls.values())
        content = _found(next((tree[path] for tree in trees if tree.get(path) is not None), None))
        data = content if isinstance(content, bytes) else content.encode()
        encoding, text = (
            ("none", "") if len(data) > 1_000_000 else ("base64", base64.encodebytes(data).decode())
        )
        return {"type": "file", "path": path, "size": len(data), "encoding": encoding, "content": text}

    def _compare(self, request, viewer, basehead):
        return {"merge_base_commit": {"sha": basehead.partition("...")[0]}}

    def _check_runs(self, request, viewer, ref):
        runs = [{"name": name, "conclusion": outcome} for name, outcome in self._at(ref).checks.items()]
        return self._paged(request, runs, "check_runs")

    def _statuses(self, request, viewer, ref):
        states = [{"context": name, "state": state} for name, state in self._at(ref).statuses.items()]
        return self._paged(request, states, "statuses")

    def _at(self, commit):
        return _found(next((pull for pull in self.pulls.values() if commit in pull.commits), None))

    def _pulls(self, request, viewer):
        wanted = request.query.get("state", "open")
        numbers = [number for number, pull in self.pulls.items() if wanted in ("all", pull.state)]
        return self._paged(request, [{"number": number} for number in sorted(numbers, reverse=True)])

    def _pull(self, request, viewer, pull):
        if "diff" in request.headers.get("accept", ""):
            diff = "".join(file.diff for file in pull.files)
            if len(pull.files) > 300 or diff.count("\n") > 20_000 or len(diff) > 1_000_000:
                raise Refusal(406, "Sorry, the diff exceeded the maximum size.")
            return Response(200, diff, {"content-type": "application/vnd.github.diff"})
        return {
            "number": pull.number,
            "title": pull.title,
            "body": pull.body or None,
            "user": _account(pull.author),
            "state": pull.state,
            "merged": False,
            "requested_reviewers": [_account(login) for login in sorted(pull.requested)],
            "head": {"sha": pull.head, "ref": "topic"},
            "base": {
                "sha": pull.base,
                "ref": "main",
                "repo": {"full_name": self.name, "clone_url": self.clone_url},
            },
            "changed_files": len(pull.files),
            "additions": sum(file.additions for file in pull.files),
            "deletions": sum(file.deletions for file in pull.files),
        }

    def _files(self, request, viewer, pull):
        return self._paged(request, [_entry(file) for file in pull.files[:3000]])

    def _commits(self, request, viewer, pull):
        signed = {
            "author": {"name": pull.author, "email": f"{pull.author}@example.invalid"},
            "message": "Work",
        }
        commits = [
            {"sha": commit, "commit": signed, "author": _account(pull.author)} for commit in pull.commits
        ]
        return self._paged(request, commits)

    def _conversation(self, request, viewer, issue_number):
        said = _found(self.pulls.get(int(issue_number))).conversation
        return self._paged(
            request,
            [{"user": _account(it.author), "body": it.body, "created_at": moment(it.id)} for it in said],
        )

    def _comments(self, request, viewer, pull):
        return self._paged(
            request, [_comment(thread, it) for thread in pull.threads for it in thread.comments]
        )

    def _reactions(self, request, viewer, comment_id):
        threads = (thread for pull in self.pulls.values() for thread in pull.threads)
        remark = _found(next((t.comments[0] for t in threads if t.comments[0].id == int(comment_id)), None))
        reactions = [
            {"user": _account(login), "content": content, "created_at": moment(remark.id + order)}
            for order, (login, content) in enumerate(remark.reactions, 1)
        ]
        return self._paged(request, reactions)

    def _reviews(self, request, viewer, pull):
        seen = [review for review in pull.reviews if review.state != "PENDING" or review.author == viewer]
        return self._paged(request, [self._review(pull, review) for review in seen])

    def _new_review(self, request, viewer, pull):
        sent = request.json
        commit, event = sent.get("commit_id", pull.head), sent.get("event")
        if set(sent) - {"commit_id", "event", "body", "comments"} or (event and event not in _STATES):
            raise unprocessable("Invalid request.")
        if commit not in pull.commits:
            raise unprocessable("Commit_id is not part of the pull request")
        if event in ("COMMENT", "REQUEST_CHANGES") and not sent.get("body"):
            raise unprocessable("Body is required")
        if event in ("APPROVE", "REQUEST_CHANGES") and viewer == pull.author:
            raise unprocessable("Review Can not request changes on your own pull request")
        if len(sent.get("comments", [])) > COMMENT_LIMIT:
            raise Refusal(403, "You have exceeded a secondary rate limit.", headers={"retry-after": 60})
        _check_writable(pull, viewer, sent.get("body", ""))
        for comment in sent.get("comments", []):
            _check_writable(pull, viewer, comment["body"])
            _check_anchor(pull, commit, comment)
        review = Review(viewer, _STATES.get(event, "PENDING"), commit, sent["body"], sent.get("comments", []))
        pull.reviews.append(review)
        for it in review.comments:
            where = {"side": it["side"], "commit": commit, "start_line": it.get("start_line")}
            pull.thread(it["path"], it["line"], viewer, it["body"], **where)
        return self._review(pull, review)

    def _new_reply(self, request, viewer, pull, comment_id):
        thread = _found(next((it for it in pull.threads if it.comments[0].id == int(comment_id)), None))
        _check_writable(pull, viewer, request.json["body"])
        return Response(201, _comment(thread, thread.say(viewer, request.json["body"]).comments[-1]))

    def _review(self, pull, review):
        return {
            "id": review.id,
            "user": _account(review.author),
            "state": review.state,
            "body": review.body,
            "commit_id": review.commit,
            "submitted_at": moment(review.id),
            "html_url": f"{self.link(pull)}#pullrequestreview-{review.id}",
        }


def _routed(request):
    path = re.sub(r"^/api(/v3|(?=/graphql))", "", request.path)  # As on an Enterprise Server.
    for (method, template), route in ROUTES.items():
        pattern = re.sub(r"\{(\w+)\}", r"(?P<\1>[^/]+)", template).replace("<path>[^/]", "<path>.")
        if method == request.method and (match := re.fullmatch(pattern, path)):
            return route, match.groupdict()
    return None, {}


def _found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def _check_writable(pull, viewer, body):
    if any(review.state == "PENDING" and review.author == viewer for review in pull.reviews):
        raise unprocessable("User can only have one pending review per pull request")
    if len(body) > BODY_LIMIT:
        raise unprocessable(f"Body is too long (maximum is {BODY_LIMIT} characters)")


def _check_anchor(pull, commit, comment):
    sides = {comment.get("side"), comment.get("start_side", "RIGHT")}
    if set(comment) - {"path", "body", "line", "side", "start_line", "start_side"} or sides - {
        "LEFT",
        "RIGHT",
    }:
        raise unprocessable("Invalid request.")
    if not (hunk := pull.hunk(comment["path"], comment["side"], comment.get("line"), commit)):
        raise unprocessable("Line could not be resolved")
    if "start_line" in comment:
        if comment["start_line"] >= comment["line"]:
            raise unprocessable("Pull request review thread start line must precede the end line.")
        start = pull.hunk(comment["path"], comment["start_side"], comment["start_line"], commit)
        if not start or not hunk.startswith(start):
            raise unprocessable(
                "Pull request review thread start line must be part of the same hunk as the line."
            )


def _account(login):
    return {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"}


def _entry(file):
    entry = {"filename": file.path, "status": file.status, "sha": sha(file.after)}
    entry |= {"additions": file.additions, "deletions": file.deletions}
    entry |= {"previous_filename": file.old_path} if file.old_path else {}
    return entry | ({"patch": file.patch.removesuffix("\n")} if 0 < len(file.patch) <= PATCH_LIMIT else {})


def _comment(thread, remark):
    first = thread.comments[0]
    return {
        "id": remark.id,
        "user": _account(remark.author),
        "body": remark.body,
        "created_at": moment(remark.id),
        "path": thread.path,
        "diff_hunk": thread.hunk,
        "side": thread.side,
        "start_line": thread.start_line,
        "original_line": thread.line,
        "original_start_line": thread.start_line,
        **({} if thread.outdated else {"line": thread.line}),
        **({} if remark is first else {"in_reply_to_id": first.id}),
    }
