"""Questions about short personal messages in Chinese, made from templates that a language model wrote."""

import random
from datetime import UTC, datetime, timedelta

from questions import Haystack, Question

NOW = datetime(2026, 4, 16, 20, tzinfo=UTC)  # A Thursday.
PEOPLE = ("表弟", "表姐", "上司", "同事", "妈妈", "舅舅", "室友", "侄女", "邻居", "姑姑")
# For each thing to know about a person: its values, ways to say it, and ways to ask for it.
TOPICS = (
    (
        ("杭州", "成都", "西安", "青岛", "厦门", "长沙"),
        ("我{0}的老家在{1}。", "我{0}是{1}人，从小在那个地方长大的。"),
        ("我{0}的老家在哪里？", "我{0}是哪里人呢？"),
    ),
    (
        ("护士", "律师", "厨师", "会计", "导游", "程序员"),
        ("我{0}的工作是{1}。", "我的{0}现在是一名{1}，工作挺忙的。"),
        ("我{0}是做什么工作的？", "你还记得我的{0}的工作是什么吗？"),
    ),
    (
        ("钓鱼", "爬山", "下棋", "摄影", "游泳", "书法"),
        ("我{0}最大的爱好是{1}。", "我{0}特别喜欢{1}，这是多年的爱好了。"),
        ("我{0}有什么爱好？", "请问我的{0}喜欢做什么呢？"),
    ),
    (
        ("本科", "硕士", "博士", "大专", "高中", "中专"),
        ("我{0}的学历是{1}。", "我{0}只读到{1}，对学历不太在意。"),
        ("我{0}是什么学历？", "我的{0}的学历是什么来着？"),
    ),
)
CHATTER = (
    *("我也不知道这个是什么东西，你知道吗？", "你说我们应该怎么做才好呢？", "那个地方在哪里，我是真的不记得了。"),
    *("请问有什么好看的电影吗？", "你还记得我是怎么说的吗？", "为什么我的手机总是没有电呢？", "这是谁的，是你的吗？"),
)
OPENINGS = ("", "", "今天天气真不错，我想出去走走。对了，", "最近总是睡不好，也不知道是为什么。我想问一下，")
PLACES = ("图书馆", "体育馆", "博物馆", "植物园", "菜市场", "电影院", "游乐场", "美术馆")
DAYS_BACK = {"昨天": 1, "前天": 2, "五天前": 5, "上周三": 8, "4月3日": 13}


def haystack(chance: random.Random) -> Haystack:
    """Three weeks of messages, a session a day, with questions of one fact, of two people, and of a day."""
    turns, questions = [], []

    def say(text: str, days_back: int) -> dict:
        at = NOW - timedelta(days=days_back, minutes=chance.randrange(600))
        turns.append({"role": "user", "text": text, "at": at.isoformat(), "session": f"day-{days_back}"})
        return turns[-1]

    def ask(text: str, *evidence: dict) -> None:
        questions.append(Question(chance.choice(OPENINGS) + text, NOW, list(evidence)))

    people = chance.sample(PEOPLE, 6)
    for values, statements, askings in TOPICS:
        said = {
            person: say(chance.choice(statements).format(person, value), chance.randrange(21))
            for person, value in zip(people, chance.sample(values, len(people)), strict=True)
        }
        one, other, third = chance.sample(people, 3)
        ask(chance.choice(askings).format(one), said[one])
        ask(chance.choice(askings).format(f"{other}和{third}"), said[other], said[third])
    outings = {days: say(f"刚刚去了一趟{chance.choice(PLACES)}，人真多。", days) for days in range(21)}
    for words in chance.sample(sorted(DAYS_BACK), 2):
        ask(f"我{words}去了哪里？", outings[DAYS_BACK[words]])
    for text in CHATTER * 2:
        say(text, chance.randrange(21))

    turns.sort(key=lambda turn: turn["at"])
    for row, turn in enumerate(turns, 1):
        turn["row"] = row
    return Haystack([{key: turn[key] for key in ("role", "text", "at", "session")} for turn in turns], questions)


def haystacks(count: int = 20) -> list[Haystack]:
    return [haystack(random.Random(seed)) for seed in range(count)]
