from reviewdesk.review.decisions import decision_on
from reviewdesk.rules.matching import same_code
from reviewdesk.secrets import MASK
from tests.teams import comment


def test_a_decision_still_applies_once_its_comments_code_is_masked():
    rejection = decision_on("ana", "review", comment(id="one", code='login("hunter2")'), "reject", None, None)
    assert same_code(rejection, comment(id="one", code=f'login("{MASK}")'), "review")
    assert not same_code(rejection, comment(id="other", code=f'login("{MASK}")'), "review")
    assert not same_code(rejection, comment(id="one", code='login("guest")'), "review")
