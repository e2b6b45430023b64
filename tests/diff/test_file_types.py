from reviewdesk.diff.file_types import is_illustration, is_test


def test_tests_are_known_by_the_conventions_of_their_tools():
    paths = """tests/login.rb app/test_pay.py pay_test.go web/pay.test.tsx web/pay.spec.js a/spec/pay_spec.rb
        src/test/java/Pay.java PayTests.cs Shop.Tests/Pay.cs conftest.py app/tests.py web/__mocks__/api.js
        pkg/testdata/a.go app/fixtures/users.json spec/support/login.rb application-test.yml e2e/pay.ts"""
    assert [path for path in paths.split() if not is_test(path)] == []


def test_documents_examples_and_translations_are_illustrations():
    paths = """README.md docs/conf.py web/docs/api.yaml .env.example config.sample.php wp-config-sample.php
        pkg/examples/login.js resources/lang/en/auth.php config/locales/devise.en.yml po/de.po"""
    assert [path for path in paths.split() if not is_illustration(path)] == []


def test_a_word_in_a_name_makes_neither():
    paths = """app/doc_store.py docs_api.py sample_rate.py template_engine.py email_template.py lang_detect.py
        app/docs/views.py src/main/java/com/example/Db.java lang/parser.go locale.py doc.go doc-service/db.js
        spec_parser.py api_spec.py mock_exam.py app/fixtures/views.py ab_test_router.py ab_testing/run.py
        latest.py Contest.java testimonials/views.py e2e_encryption.py playwright_scraper.py template.yaml"""
    assert [path for path in paths.split() if is_test(path) or is_illustration(path)] == []
