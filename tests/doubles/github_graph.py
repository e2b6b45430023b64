"""The GitHub double's GraphQL side. The live tests run these same resolvers under GitHub's own schema."""

from functools import cache

from graphql import GraphQLError, build_schema, graphql_sync

from tests.doubles.github_world import moment

_SDL = """
type Query { repository(owner: String!, name: String!): Repository  node(id: ID!): Node }
type Mutation {
  resolveReviewThread(input: ThreadInput!): ThreadPayload
  unresolveReviewThread(input: ThreadInput!): ThreadPayload
}
input ThreadInput { threadId: ID! }
type ThreadPayload { thread: PullRequestReviewThread }
interface Node { id: ID! }
interface Actor { login: String! }
type User implements Actor { login: String! }
type Bot implements Actor { login: String! }
type PageInfo { hasNextPage: Boolean!  endCursor: String }
type Repository { pullRequest(number: Int!): PullRequest }
type PullRequest { reviewThreads(first: Int, after: String): Threads! }
type Threads { pageInfo: PageInfo!  nodes: [PullRequestReviewThread] }
type PullRequestReviewThread implements Node {
  id: ID!  isResolved: Boolean!  isOutdated: Boolean!  resolvedBy: User  path: String!  diffSide: String!
  line: Int  startLine: Int  originalLine: Int  originalStartLine: Int
  comments(first: Int, after: String): Comments!
}
type Comments { pageInfo: PageInfo!  nodes: [Comment] }
type Comment {
  url: String!  body: String!  createdAt: String!  diffHunk: String!  author: Actor
  authorAssociation: String!  reactionGroups: [ReactionGroup!]
}
type ReactionGroup { content: String!  reactors: Reactors! }
type Reactors { totalCount: Int! }
"""
_REACTIONS = {"+1": "THUMBS_UP", "-1": "THUMBS_DOWN", "heart": "HEART"}


@cache
def small_schema():
    return build_schema(_SDL)


class Graph:
    def __init__(self, hub, viewer):
        self.hub, self.viewer = hub, viewer

    def answer(self, schema, query, variables):
        result = graphql_sync(schema, query, root_value=self, variable_values=variables)
        errors = [{"message": error.message, **(error.extensions or {})} for error in result.errors or ()]
        return {"data": result.data} | ({"errors": errors} if errors else {})

    def repository(self, _, owner, name, **defaults):
        if f"{owner}/{name}".lower() != self.hub.name or not self.hub.may_read(self.viewer):
            raise _not_found("Repository")
        return {"pullRequest": self._pull}

    def node(self, _, id):
        return self._thread(*self._find(id))

    def resolveReviewThread(self, _, input):
        return self._resolve(input["threadId"], self.viewer)

    def unresolveReviewThread(self, _, input):
        return self._resolve(input["threadId"], None)

    def _resolve(self, key, by):
        pull, thread = self._find(key)
        cannot_write = self.viewer in self.hub.read_only | self.hub.contents_read_only
        if cannot_write or self.viewer not in (*self.hub.members, pull.author):
            raise GraphQLError("Resource not accessible by this token", extensions={"type": "FORBIDDEN"})
        thread.resolved_by = by
        return {"thread": self._thread(pull, thread)}

    def _find(self, key):
        for pull in self.hub.pulls.values():
            for thread in pull.threads:
                if thread.id == key:
                    return pull, thread
        raise _not_found("node")

    def _pull(self, _, number):
        if not (pull := self.hub.pulls.get(number)):
            raise _not_found("PullRequest")
        return {"reviewThreads": _connection(pull.threads, lambda thread: self._thread(pull, thread))}

    def _thread(self, pull, thread):
        return {
            "__typename": "PullRequestReviewThread",
            "id": thread.id,
            "isResolved": thread.resolved_by is not None,
            "isOutdated": thread.outdated,
            "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
            "path": thread.path,
            "diffSide": thread.side,
            "line": None if thread.outdated else thread.line,
            "startLine": None if thread.outdated else thread.start_line,
            "originalLine": thread.line,
            "originalStartLine": thread.start_line,
            "comments": _connection(thread.comments, lambda remark: self._comment(pull, thread, remark)),
        }

    def _comment(self, pull, thread, remark):
        login = remark.author.removesuffix("[bot]")  # GraphQL leaves that off.
        contents = [content for _, content in remark.reactions]
        return {
            "url": f"{self.hub.link(pull)}#discussion_r{remark.id}",
            "body": remark.body,
            "createdAt": moment(remark.id),
            "diffHunk": thread.hunk,
            "author": {"__typename": "User" if login == remark.author else "Bot", "login": login},
            "authorAssociation": self.hub.association(remark.author),
            "reactionGroups": [
                {"content": name, "reactors": {"totalCount": contents.count(content)}}
                for content, name in _REACTIONS.items()
            ],
        }


def _connection(items, node):
    def page(_, first=None, after=None, **defaults):
        if first is None or not 1 <= first <= 100:
            raise GraphQLError("You must provide a `first` value from 1 to 100.")
        start = int(after or 0)
        info = {"hasNextPage": start + first < len(items), "endCursor": str(start + first)}
        return {"pageInfo": info, "nodes": [node(item) for item in items[start : start + first]]}

    return page


def _not_found(kind):
    return GraphQLError(f"Could not resolve to a {kind}.", extensions={"type": "NOT_FOUND"})
