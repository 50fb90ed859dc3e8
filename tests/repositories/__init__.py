import pytest

pytest.register_assert_rewrite("tests.repositories.support")
