import pytest

from pipeline.errors import setting_without_secrets, without_secrets


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("postgresql://ann:hunter2@db:5432/runs", "postgresql://***@db:5432/runs"),
        ("mysql+pymysql://ann@server:p@ss/w#rd?@db/runs", "mysql+pymysql://***@db/runs"),
        ("at 'http://ann:two words@host:80', twice", "at 'http://***@host:80', twice"),
        ("HTTPS://token@host/a", "HTTPS://***@host/a"),
        ("'https://host/a?id=3&sig=x%2B=&k=1'.", "'https://host/a?id=3&sig=***&k=***'."),
        ("mssql:///?odbc_connect=UID=a;PWD=b", "mssql:///?odbc_connect=***"),
        ("retries with url: /api?key=abc (refused)", "retries with url: /api?key=*** (refused)"),
        ("x:///?odbc=DRIVER={A b c};PWD=d, or", "x:///?odbc=***, or"),
        ("https://h/x#token=a https://h/x?b", "https://h/x#token=*** https://h/x?***"),
        ("uri=http://a:b@c path=x@y.csv", "uri=http://***@c path=x@y.csv"),
    ],
)
def test_logins_and_query_values_are_masked(text, shown):
    assert without_secrets(text) == without_secrets(shown) == shown


@pytest.mark.parametrize(
    "text",
    [
        "tcp://host:8786 is down; write to ann@example.org",
        "postgresql://ann@db/runs?sslmode=require",
        "sqlite:////home/ann@work/mlflow.db",
        "sqlite:///s.db?check_same_thread=false",
        "http://127.0.0.1:5000/#/experiments/1 and /data/a#2.csv",
        "is it good? a=b",
    ],
)
def test_other_text_stays(text):
    assert without_secrets(text) == text


def test_within_one_setting_a_secret_may_have_spaces():
    assert setting_without_secrets("uri=pg://bob:12 34@db/x?key=a b") == "uri=pg://***@db/x?key=***"
