from foldmem.briefing.advice import commands_to_watch


def test_only_commands_that_were_refused_or_have_never_passed_are_watched(project):
    with project.session("one") as session:
        session.user("get it going")
        session.refuse("make deploy")
        session.fail("make docs", "no rule to make target")
        session.fail("make test", "1 failed")
        session.run("make test")
    assert set(commands_to_watch(project.namespace)) == {"make deploy", "make docs"}
