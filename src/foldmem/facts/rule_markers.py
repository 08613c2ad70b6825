"""The phrases by which people show, in each language, that what they say is a lasting rule. Add a language here.

Phrases are in lower case and separated by commas. `^` stands for the start of a clause, after any opener.
"""

from typing import NamedTuple


class Markers(NamedTuple):
    """One language's phrases, by what they show. Only `rule` is required."""

    rule: str  # Each of these is enough alone.
    order: str = ""  # An order or a norm, which may be for this task only.
    general: str = ""  # It is about a kind of case, or about how work is done.
    particular: str = ""  # It may be about the case at hand.
    passing: str = ""  # It is only for now, or is only a thought.
    idioms: str = ""  # These only look like one of the above.
    openers: str = ""  # Words that can come before an order.
    questions: str = ""  # These show a question that has no question mark.
    requests: str = ""  # These make a question a polite order.
    keep: str = ""  # These ask for what was just said to be remembered.


ENGLISH = Markers(
    rule="""
        ^ always, ^ never, ^ prefer, ^ remember, ^ stop using, ^ stop adding, ^ stop doing, ^ stick to, we always,
        we never, we only, we prefer, i prefer, i always want, i never want, we don't use, we don't do, we don't allow,
        we don't support, we don't ever, we should always, we should never, we must always, we must never,
        you should always, you should never, you must always, you must never, from now on, from here on, going forward,
        ^ in future, ^ in the future always, ^ in the future don't, ^ next time, as a rule, rule of thumb, general rule,
        our rule, the rule is, our convention, the convention is, by convention, our policy, the policy is,
        guiding principle, the principle is, directive is, our standard, whenever you, every time you, any time you,
        wherever possible, whenever possible, wherever we can, whenever we can, where possible, make sure to always,
        make sure you always, make sure we always, without asking, without my permission, without my approval,
        unless i say, unless i ask, unless i tell, i told you, can you always, could you always, can you stop using,
        let's always, let's never, i want you to always, need to always, always need to, always have to, always want to,
        never want to, don't ever, shouldn't ever, after every change, after each change, every commit should,
        every commit must, every pr, ask me before, ask before, check with me before, ^ in general, ^ generally,
        ^ as always, ^ as usual, we usually, we normally, we generally, we typically, we tend to, we try to, we follow,
        we like to, are not allowed, is forbidden, are forbidden, no exceptions, house rule, our style, our practice,
        our process, our workflow, my preference, ^ for future, for the future, for next time
    """,
    order="""
        ^ don't, ^ avoid, ^ use, ^ only, ^ keep, ^ make sure, ^ no more, ^ let's not, we don't, we use, we should be,
        we shouldn't, we must, you must, you shouldn't, i don't want, i don't like, i hate, should always, should never,
        must always, must never, stick to, stick with, source of truth, i didn't say, i didn't ask, ^ stop, ^ try to,
        ^ follow, we should use, we should avoid, we should keep, mustn't, must not, must be, should only, should all,
        i want you to, no need to, before every commit, before each commit, before committing, before you commit,
        before pushing, before you push, let's make sure, and don't
    """,
    general="""
        always, never, ever, every, any, anything, anywhere, everywhere, in general, generally, in this project,
        in this repo, in this codebase, if we can, if possible, instead of, rather than, ^ not, before you, after you,
        when you, when we, when writing, when adding, when creating, whenever, ourselves, yourself, commit, commits,
        push, force, rebase, amend, merge, stash, tests, lint, release, releases, dependencies, comments, documentation,
        spelling, style, naming, convention, workflow, secrets, tokens, emojis
    """,
    particular="""
        here, this one, that one, these, those, option, ^ if, was, were, did, had, got, do it, do that, do this,
        want that, want this, change anything, fix anything, let me know, tell me, can you
    """,
    passing="""
        for now, right now, at the moment, this time, so far, yet, today, currently, this case, this pr, this branch,
        this task, this change, maybe, perhaps, probably, might, could, would, i think, i guess, i wonder, not sure,
        seems, looks like
    """,
    idioms="""
        never mind, don't worry, don't know, don't think, don't see, don't understand, don't have, don't need,
        don't care, don't get, don't forget, don't seem, don't even, don't bother, we only have, we only need,
        we only get, we only see, we always get, we always have, we never get, we never see, remember when,
        remember what, remember how, remember the, remember we, always the, never seen, never heard, never been,
        keep going, keep it, keep in mind, use it, use that, use this, would like, could you, would you
    """,
    openers="""
        please, pls, and, but, so, also, just, then, oh, ah, hmm, ok, okay, yes, yeah, yep, well, actually, btw, again,
        note, important
    """,
    questions="""
        ^ why, ^ what, ^ how, ^ where, ^ which, ^ is it, ^ is there, ^ are we, ^ do we, ^ do you, ^ does, ^ did,
        ^ don't we, ^ don't you, ^ should we, ^ shouldn't we, ^ can we, ^ could we
    """,
    requests="can you, could you, would you",
    keep="remember this, remember that for, keep this in mind, keep that in mind",
)

CHINESE = Markers(
    rule="""
        ^ 以后, ^ 以後, ^ 今后, ^ 今後, ^ 下次, 以后都, 以后不要, 以后别, 从现在开始, 从现在起, 從現在開始, 从今以后,
        永远不要, 永遠不要, 永远别, 永远都, 绝对不要, 绝不要, 千万不要, 千万别, 任何时候都, 一律, ^ 禁止, 严禁, 嚴禁,
        ^ 始终, ^ 总是用, ^ 总是使用, ^ 记住, ^ 記住, 都必须, 都必須, 每次都要, 前都要, 后都要, 前必须, 我们只, 我們只,
        我们从不, 我们不用, 我们不使用, 我们总是, 我们统一, 统一用, 统一使用, 統一使用, 我们的约定, 我们的规范, 约定是,
        规矩是, 原则是, 优先使用, 我说过, 跟你说过, 未经我, 除非我
    """,
    order="不要, ^ 别, 不许, 不准, 必须, 必須, 务必, 一定要, 只能, 只用, 避免, 尽量, 记得, 都要, 都用, ^ 用, ^ 使用",
    general="""
        每次, 所有, 任何, 永远, 始终, 总是, 项目里, 项目中, 本项目, 提交, 推送, 合并, 测试, 发布, 依赖, 注释, 文档,
        命名, 风格, 规范, 回答, 回复
    """,
    particular="这里, 這裡, 这个, 這個, 那个, 刚才, ^ 如果, 帮我",
    passing="这次, 這次, 暂时, 暫時, 先不, 先别, 目前, 今天, 可能是, 也许, 好像, 我觉得",
    idioms="以后再, 下次再, 以后可能, 不要紧, 要不要, 我们只有, 我们只需, 我们只是, 我们不用管",
    openers="请, 請, 你, 好的, 另外, 还有, 但是, 所以, 对了, 注意",
    questions="吗, 嗎, 为什么, 為什麼, 怎么, 是不是, 是否, 能不能",
    requests="好吗, 可以吗, 行吗",
    keep="记住这一点, 记住这点, 记住这个, 记住这条",
)

JAPANESE = Markers(
    rule="今後は, これからは, 次回から, 次からは, 禁止です, は禁止, ルールとして, 原則として, 覚えておいて",
    order="ないで, てください, すること, 使って",
    general="常に, 毎回, いつも, 必ず, 絶対に",
    passing="今回, とりあえず, 一旦, かもしれ",
    questions="ですか, ますか, なぜ",
)

KOREAN = Markers(
    rule="앞으로는, 이제부터, 다음부터, 기억해",
    order="하지 마, 하지마, 해줘, 하세요, 사용해",
    general="항상, 절대, 매번, 반드시",
    passing="이번, 일단",
)

SPANISH = Markers(
    rule="""
        de ahora en adelante, a partir de ahora, ^ siempre, ^ nunca, ^ jamás, ^ recuerda, usa siempre, solo usamos,
        solo hacemos, no usamos, nuestra convención, la regla es
    """,
    passing="por ahora, esta vez, quizás, creo que, falla, funciona",
    idioms="siempre que",
    openers="por favor, y, pero, vale",
)

PORTUGUESE = Markers(
    rule="""
        de agora em diante, a partir de agora, daqui pra frente, ^ sempre, ^ lembre se, use sempre, só usamos,
        não usamos, nossa convenção, a regra é
    """,
    passing="por enquanto, desta vez, talvez, acho que, falha",
    openers="mas",
)

FRENCH = Markers(
    rule="""
        désormais, dorénavant, à partir de maintenant, à l'avenir, ^ toujours utiliser, ^ ne jamais, utilise toujours,
        utilisez toujours, n'utilise jamais, n'utilisez jamais, ne fais jamais, il faut toujours, ne faut jamais,
        notre convention, la règle est
    """,
    passing="pour l'instant, cette fois, peut être",
    openers="et, mais, merci de",
)

GERMAN = Markers(
    rule="""
        ab jetzt, ab sofort, von nun an, in zukunft, künftig, ^ niemals, ^ nie, ^ merk dir, bitte immer, bitte nie,
        verwende immer, benutze immer, nutze immer, verwende nie, wir verwenden nur, wir nutzen nur,
        wir verwenden immer, unsere konvention, die regel ist
    """,
    passing="vorerst, erstmal, diesmal, vielleicht",
    openers="und, aber",
)

RUSSIAN = Markers(
    rule="впредь, отныне, в дальнейшем, ^ всегда, ^ никогда не, ^ запомни, мы всегда, мы никогда, мы не используем",
    passing="пока, в этот раз, может быть, наверное",
    openers="пожалуйста, и, но",
)

LANGUAGES = (ENGLISH, CHINESE, JAPANESE, KOREAN, SPANISH, PORTUGUESE, FRENCH, GERMAN, RUSSIAN)
