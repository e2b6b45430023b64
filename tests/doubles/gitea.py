"""One repository on a loopback Gitea, which accepts in silence what the real one does.

The live tests run the same contract against a real server.
"""

from urllib.parse import unquote

from tests.doubles.forge_base import ForgeDouble, ForgeRefusal, found
from tests.doubles.github_world import Remark, Review, Thread, moment
from tests.doubles.server import Response

_REPO = "/api/v1/repos/acme/shop"
_PULL = rf"{_REPO}/pulls/(?P<pull>\d+)"
_STATES = {"COMMENT": "COMMENTED", "APPROVED": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}


class GiteaDouble(ForgeDouble):
    name = "acme/shop"
    routes = {  # noqa: RUF012
        "GET /api/v1/user": "user",
        "GET /api/v1/repos/issues/search": "inbox",
        f"GET {_REPO}/assignees": "members",
        f"GET {_REPO}/pulls": "pulls",
        f"GET {_REPO}/raw/(?P<path>.+)": "file",
        rf"GET {_REPO}/commits/(?P<commit>\w+)/status": "statuses",
        rf"GET {_REPO}/issues/(?P<pull>\d+)/comments": "conversation",
        rf"GET {_REPO}/issues/comments/(?P<comment>\d+)/reactions": "reactions",
        f"GET {_PULL}": "pull",
        rf"GET {_PULL}\.diff": "diff",
        f"GET {_PULL}/commits": "commits",
        f"GET {_PULL}/reviews": "reviews",
        rf"GET {_PULL}/reviews/(?P<review>\d+)/comments": "comments",
        f"POST {_PULL}/reviews": "new_review",
        rf"DELETE {_PULL}/reviews/(?P<review>\d+)": "delete_review",
    }

    def link(self, pull):
        return f"{self.site}/{self.name}/pulls/{pull.number}"

    def token_in(self, request):
        return request.headers.get("authorization", "").partition(" ")[2]

    def _user(self, request):
        return {"login": "reviewer"}

    def _members(self, request):
        return [{"login": name} for name in self.members]

    def _inbox(self, request):
        def is_wanted(pull):
            return "reviewer" in (pull.requested if "review_requested" in request.query else [pull.author])

        issues = (self._pull(request, pull) for pull in filter(is_wanted, self.pulls.values()))
        return _paged(request, [issue | {"repository": {"full_name": self.name}} for issue in issues])

    def _pulls(self, request):
        return _paged(request, [self._pull(request, pull) for pull in self.pulls.values()])

    def _pull(self, request, pull):
        return {
            "number": pull.number,
            "title": pull.title,
            "body": pull.body,
            "user": {"login": pull.author},
            "state": pull.state,
            "requested_reviewers": [{"login": name} for name in pull.requested],
            "head": {"sha": pull.head, "ref": "topic"},
            "base": {"sha": pull.base, "ref": "main", "repo": {"full_name": self.name}},
            "merge_base": pull.base,
            "changed_files": len(pull.files),
        }

    def _diff(self, request, pull):
        return Response(200, "".join(file.diff for file in pull.files))

    def _file(self, request, path):
        return self.file_at(unquote(path), request.query["ref"])

    def _statuses(self, request, commit):
        pull = found(next((pull for pull in self.pulls.values() if commit in pull.commits), None))
        statuses = [{"context": name, "status": state} for name, state in pull.statuses.items()]
        return {"statuses": _paged(request, statuses).body or None}

    def _commits(self, request, pull):
        signed = {"author": {"email": f"{pull.author}@example.invalid"}, "message": "Work"}
        return _paged(
            request,
            [
                {"sha": it, "commit": signed, "author": {"login": pull.author}}
                for it in reversed(pull.commits)
            ],
        )

    def _conversation(self, request, pull):
        return [_comment(remark) for remark in pull.conversation]

    def _reactions(self, request, comment):
        remarks = (it for pull in self.pulls.values() for thread in pull.threads for it in thread.comments)
        remark = found(next((it for it in remarks if it.id == int(comment)), None))
        reactions = [
            {"user": {"login": who}, "content": it, "created_at": moment(remark.id + 1)}
            for who, it in remark.reactions
        ]
        return reactions or Response(200, "null")

    def _reviews(self, request, pull):
        return _paged(request, [_review(review) for review in _all_reviews(pull)])

    def _comments(self, request, pull, review):
        comments = found(next((it.comments for it in _all_reviews(pull) if it.id == int(review)), None))
        return [_placed(thread, remark) for thread, remark in reversed(comments)]

    def _new_review(self, request, pull):
        sent = request.json
        mine = (it for it in pull.reviews if (it.state, it.author) == ("PENDING", "reviewer"))
        if not (review := next(mine, None)):
            pull.reviews.append(review := Review("reviewer", "PENDING", sent["commit_id"]))
        if sent["commit_id"] not in pull.commits:
            raise ForgeRefusal(500)
        for it in sent["comments"]:
            side, line = (
                ("LEFT", it["old_position"]) if it.get("old_position") else ("RIGHT", it["new_position"])
            )
            remark = Remark("reviewer", it["body"])
            review.comments.append(
                (Thread(it["path"], line, pull.hunk(it["path"], side, line) or "", [remark], side), remark)
            )
        if sent["event"] != "COMMENT" and (pull.state != "open" or pull.author == "reviewer"):
            raise ForgeRefusal(422, "approve your own pull is not allowed")
        review.state, review.body = _STATES.get(sent["event"], "PENDING"), sent["body"]
        pull.threads += [thread for thread, _ in review.comments if review.state != "PENDING"]
        return _review(review)

    def _delete_review(self, request, pull, review):
        pull.reviews = [it for it in pull.reviews if it.id != int(review)]
        return Response(204)


def _paged(request, items):
    size, page = min(int(request.query.get("limit", 30)), 50), int(request.query.get("page", 1))
    return Response(200, items[(page - 1) * size : page * size], {"x-total-count": len(items)})


def _all_reviews(pull):
    """A comment that a test has added to a thread is a review of its own."""
    sent = {remark.id for review in pull.reviews for _, remark in review.comments}
    return pull.reviews + [
        Review(it.author, "COMMENTED", thread.commit or pull.head, "", [(thread, it)], it.id)
        for thread in pull.threads
        for it in thread.comments
        if it.id not in sent
    ]


def _review(review):
    return {
        "id": review.id,
        "user": {"login": review.author},
        "state": {ours: its for its, ours in _STATES.items()}.get(review.state, review.state),
        "body": review.body,
        "commit_id": review.commit,
        "comments_count": len(review.comments),
        "submitted_at": moment(review.id),
    }


def _comment(remark):
    return {
        "id": remark.id,
        "user": {"login": remark.author},
        "body": remark.body,
        "created_at": moment(remark.id),
    }


def _placed(thread, remark):
    position = "position" if thread.side == "RIGHT" else "original_position"
    return _comment(remark) | {"path": thread.path, position: thread.line, "diff_hunk": thread.hunk}
