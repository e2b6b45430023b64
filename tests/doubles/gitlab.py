"""One project on a loopback GitLab that enforces positions, paging and limits, and runs quick actions."""

import hashlib
import re
import time
from urllib.parse import unquote

from tests.doubles.forge_base import ForgeDouble, ForgeRefusal, found
from tests.doubles.github_world import Remark, Review, moment
from tests.doubles.server import Response

_PROJECT = "/api/v4/projects/acme%2Fweb%2Fshop"
_REQUEST = rf"{_PROJECT}/merge_requests/(?P<pull>\d+)"


class GitLabDouble(ForgeDouble):
    name = "acme/web/shop"
    routes = {  # noqa: RUF012
        "GET /api/v4/user": "user",
        "GET /api/v4/merge_requests": "inbox",
        "POST /api/graphql": "graphql",
        f"GET {_PROJECT}/members/all": "members",
        f"GET {_PROJECT}/merge_requests": "requests",
        f"GET {_PROJECT}/repository/files/(?P<path>[^/]+)/raw": "file",
        rf"GET {_PROJECT}/repository/commits/(?P<commit>\w+)/statuses": "statuses",
        f"GET {_REQUEST}": "request",
        **{
            f"GET {_REQUEST}/{part}": part
            for part in ("raw_diffs", "diffs", "commits", "discussions", "approvals", "reviewers")
        },
        rf"GET {_REQUEST}/notes/(?P<note>\d+)/award_emoji": "awards",
        f"POST {_REQUEST}/notes": "new_note",
        f"POST {_REQUEST}/discussions": "new_discussion",
        f"POST {_REQUEST}/approve": "approve",
        rf"POST {_REQUEST}/discussions/(?P<thread>\w+)/notes": "new_reply",
        rf"PUT {_REQUEST}/discussions/(?P<thread>\w+)": "resolve",
    }

    def __init__(self):
        super().__init__()
        self.has_raw_diffs = self.takes_ranges = self.may_approve = True
        self.file_limit, self.patch_limit, self.notes_left = 1000, 200_000, 60
        self._limited_until = 0
        self.commands = []  # The quick actions that have run.

    def link(self, pull):
        return f"{self.site}/{self.name}/-/merge_requests/{pull.number}"

    def token_in(self, request):
        return request.headers.get("private-token", "")

    def _user(self, request):
        return _account("reviewer")

    def _members(self, request):
        return _paged(request, [_account(name) | {"access_level": 30} for name in sorted(self.members)])

    def _inbox(self, request):
        def is_wanted(pull):
            return "reviewer" in (pull.requested if "reviewer_id" in request.query else [pull.author])

        pulls = filter(is_wanted, self.pulls.values()) if request.query.get("scope") == "all" else ()
        return _paged(request, [self._request(request, pull) for pull in pulls])

    def _requests(self, request):
        return _paged(request, [self._request(request, pull) for pull in self.pulls.values()])

    def _request(self, request, pull):
        count = len(pull.files)
        return {
            "iid": pull.number,
            "title": pull.title,
            "description": pull.body or None,
            "author": _account(pull.author),
            "state": "opened" if pull.state == "open" else pull.state,
            "source_branch": "topic",
            "target_branch": "main",
            "web_url": self.link(pull),
            "reviewers": [_account(name) for name in sorted(pull.requested)],
            "diff_refs": _refs(pull, pull.head),
            "changes_count": f"{self.file_limit}+" if count > self.file_limit else str(count),
        }

    def _file(self, request, path):
        return self.file_at(unquote(path), request.query["ref"])

    def _statuses(self, request, commit):
        pull = found(next((pull for pull in self.pulls.values() if commit in pull.commits), None))
        states = {"failure": "failed", "success": "success"}
        return _paged(request, [{"name": name, "status": states[it]} for name, it in pull.statuses.items()])

    def _raw_diffs(self, request, pull):
        return Response(200, "".join(file.diff for file in found(pull.files if self.has_raw_diffs else None)))

    def _diffs(self, request, pull):
        def entry(file):
            flags = {"new_file": "added", "deleted_file": "removed", "renamed_file": "renamed"}
            patch = "Binary files a and b differ\n" if file.binary else file.patch
            return {
                "old_path": file.old_path or file.path,
                "new_path": file.path,
                "diff": patch if len(patch) <= self.patch_limit else "",
            } | {flag: file.status == status for flag, status in flags.items()}

        return _paged(request, [entry(file) for file in pull.files[: self.file_limit]])

    def _commits(self, request, pull):
        signed = {"author_name": pull.author, "author_email": f"{pull.author}@example.invalid"}
        return _paged(request, [{"id": it, "message": "Work", **signed} for it in reversed(pull.commits)])

    def _discussions(self, request, pull):
        said = [*pull.conversation, *(review for review in pull.reviews if review.body)]
        general = [{"id": f"d{it.id}", "notes": [_note(it)]} for it in said]
        system = {"id": "s", "notes": [_note(Remark("author", "added 1 commit")) | {"system": True}]}
        return _paged(request, [system, *general, *(_discussion(pull, it) for it in pull.threads)])

    def _approvals(self, request, pull):
        return {"approved_by": [{"user": _account(name)} for name in _who(pull, "APPROVED")]}

    def _reviewers(self, request, pull):
        return _paged(
            request,
            [
                {"user": _account(name), "state": "requested_changes"}
                for name in _who(pull, "CHANGES_REQUESTED")
            ],
        )

    def _awards(self, request, pull, note):
        remark = found(next((it.comments[0] for it in pull.threads if it.comments[0].id == int(note)), None))
        names = {"+1": "thumbsup", "-1": "thumbsdown"}
        return _paged(
            request,
            [
                {"user": _account(who), "name": names[it], "created_at": moment(remark.id + 1)}
                for who, it in remark.reactions
            ],
        )

    def _new_note(self, request, pull):
        pull.conversation.append(Remark("reviewer", self._text(request)))
        return Response(201, _note(pull.conversation[-1]))

    def _new_discussion(self, request, pull):
        position = request.json["position"]
        commit = position["head_sha"]
        file = next((it for it in pull.commits.get(commit, ()) if it.path == position["new_path"]), None)
        lines = list(_lines(file)) if file else []
        numbers = [(None if sign == "+" else old, None if sign == "-" else new) for sign, old, new in lines]
        asked = position.get("old_line"), position.get("new_line")
        ends = list(position.get("line_range", {}).values())
        digest = hashlib.sha1(position["new_path"].encode()).hexdigest()
        types = {"+": {"type": "new"}, "-": {"type": "old"}, " ": {}}
        known = [{"line_code": f"{digest}_{old}_{new}", **types[sign]} for sign, old, new in lines]
        if (
            asked not in numbers
            or position["position_type"] != "text"
            or (ends and ends[-1] != known[numbers.index(asked)])
            or not _refs(pull, commit).items() <= position.items()
            or position["old_path"] != (file.old_path or file.path)
            or any(end not in known or not self.takes_ranges for end in ends)
        ):
            raise ForgeRefusal(400, '400 Bad request - Note {:line_code=>["must be a valid line code"]}')
        side, line = ("RIGHT", asked[1]) if asked[1] else ("LEFT", asked[0])
        thread = pull.thread(file.path, line, "reviewer", self._text(request), side, commit)
        thread.position = position
        return Response(201, _discussion(pull, thread))

    def _new_reply(self, request, pull, thread):
        return Response(201, _note(_thread(pull, thread).say("reviewer", self._text(request)).comments[-1]))

    def _resolve(self, request, pull, thread):
        _thread(pull, thread).resolved_by = "reviewer" if request.json["resolved"] else None
        return _discussion(pull, _thread(pull, thread))

    def _approve(self, request, pull):
        if request.json["sha"] != pull.head:
            raise ForgeRefusal(409, "SHA does not match HEAD of source branch")
        if not self.may_approve or "reviewer" in _who(pull, "APPROVED"):
            raise ForgeRefusal(401, "401 Unauthorized")
        pull.reviews.append(Review("reviewer", "APPROVED", pull.head))
        return Response(201, {})

    def _graphql(self, request):
        variables = request.json["variables"]
        pull = found(self.pulls.get(int(variables["iid"])) if variables["projectPath"] == self.name else None)
        errors = [] if "reviewer" in pull.requested else ["Reviewer not found"]
        pull.reviews += [] if errors else [Review("reviewer", "CHANGES_REQUESTED", pull.head)]
        return {"data": {"mergeRequestRequestChanges": {"errors": errors}}}

    def _text(self, request):
        if not self.notes_left:
            self.notes_left, self._limited_until = 60, time.monotonic() + 1
        if time.monotonic() < self._limited_until:
            raise ForgeRefusal(429, "Retry later", {"retry-after": 1})
        self.notes_left -= 1
        text = request.json["body"].replace("\r", "").strip()
        self.commands += re.findall(r"(?m)^/\w+", text)
        return text


def _paged(request, items):
    size, page = min(int(request.query.get("per_page", 20)), 100), int(request.query.get("page", 1))
    following = page + 1 if page * size < len(items) else ""
    return Response(200, items[(page - 1) * size : page * size], {"x-next-page": following})


def _lines(file):
    """Each line's sign, and both running counters."""
    for line in file.lines:
        if line.startswith("@@"):
            old, new = (abs(int(part.split(",")[0])) for part in line.split()[1:3])
        else:
            yield line[0], old, new
            old, new = old + (line[0] != "+"), new + (line[0] != "-")


def _refs(pull, head):
    return {"base_sha": pull.base, "start_sha": pull.base, "head_sha": head}


def _who(pull, state):
    latest = {review.author: review.state for review in pull.reviews}
    return [name for name in latest if latest[name] == state]


def _account(name):
    return {"id": len(name), "username": name, "name": name}


def _thread(pull, name):
    return found(next((thread for thread in pull.threads if thread.id == name), None))


def _note(remark):
    return {
        "id": remark.id,
        "body": remark.body,
        "author": _account(remark.author),
        "created_at": moment(remark.id),
    }


def _discussion(pull, thread):
    line = {"new_line" if thread.side == "RIGHT" else "old_line": thread.line}
    position = thread.position or {
        "old_path": thread.path,
        "new_path": thread.path,
        **line,
        **_refs(pull, thread.commit),
    }
    resolver = thread.resolved_by and _account(thread.resolved_by)
    more = {"position": position, "resolved": bool(resolver), "resolved_by": resolver}
    return {"id": thread.id, "notes": [_note(remark) | more for remark in thread.comments]}
