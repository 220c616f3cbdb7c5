"""Every real embedder through the public API, with the default policy. `-s` prints the figures."""

from importlib.util import find_spec

import pytest

from memkit import Memory

MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2"

# Each remark, and a question that it answers in other words. Model-written and model-labelled.
ENGLISH = {
    "I've been a midwife at the county hospital for nine years.": "What is my job?",
    "We finally bought a second-hand Volvo estate.": "Which car do I drive?",
    "Prawns and crab make my throat swell up.": "Do I have any food allergies?",
    "My daughter Elsa turns six in March.": "How old is my kid?",
    "I swim forty lengths before work on Mondays.": "What exercise do I get?",
    "We moved to Trieste two winters ago.": "Which city is home for me?",
    "I'm halfway through Middlemarch and loving it.": "What novel am I reading?",
    "I take evening classes in Portuguese.": "Which foreign language am I studying?",
    "The boiler packed up again and the flat is freezing.": "What went wrong with the heating?",
    "I can't start the day without a double espresso.": "How do I like my coffee?",
    "My brother is marrying Joanna in September.": "Whose wedding is coming up?",
    "I lie awake until three most nights.": "Do I have trouble sleeping?",
    "All our backend services are written in Go.": "Which programming language does my team use?",
    "I've supported Celtic since I was a boy.": "Which football club do I follow?",
    "Heights terrify me, I can't even climb a ladder.": "What am I afraid of?",
    "I throw bowls and mugs on a wheel at weekends.": "Do I do any pottery?",
    "Most of my savings are in index funds.": "How is my money invested?",
    "Someone stole my ThinkPad on the tram.": "What happened to my laptop?",
    "I did a master's in geology at Leeds.": "Where did I go to university?",
    "The dentist pulled two of my molars on Friday.": "What was done to my teeth?",
    "I help out at the food bank every other Saturday.": "Where do I volunteer?",
    "Alien is the one I rewatch at the cinema whenever it's on.": "What's my favourite film?",
    "I gave up cigarettes at New Year.": "Do I still smoke?",
    "Our tabby brought in another mouse.": "Have I got a cat?",
}
OFF_TOPIC = [
    "What is the boiling point of nitrogen?",
    "Explain how a rainbow forms.",
    "Who won the battle of Austerlitz?",
    "Integrate x squared from zero to three.",
    "How many moons does Neptune have?",
    "What is the capital of Mongolia?",
    "Define photosynthesis.",
    "Why did the Roman Empire fall?",
    "How do jet engines produce thrust?",
    "Convert twelve inches to centimetres.",
    "Write a limerick about a lighthouse.",
    "What does habeas corpus mean?",
    "How are senators elected in Australia?",
    "What is a prime number?",
    "Who painted the Sistine Chapel?",
    "Describe the rules of castling in chess.",
    "How does a transistor amplify current?",
    "Why do whales migrate?",
    "Summarise the Treaty of Westphalia.",
    "What causes the tides?",
]
SPANISH = {
    "Llevo nueve años de enfermera en el hospital.": "¿Cuál es mi profesión?",
    "Por fin compramos un Volvo de segunda mano.": "¿Qué coche conduzco?",
    "Las gambas me dan urticaria.": "¿Soy alérgica a algún alimento?",
    "Elsa, nuestra niña, cumple seis en marzo.": "¿Qué edad tiene mi hija?",
    "Voy a la piscina a nadar los lunes.": "¿Qué deporte practico?",
    "Nos mudamos a Valencia hace dos inviernos.": "¿En qué ciudad vivo?",
    "Voy por la mitad de una novela de Galdós.": "¿Qué libro estoy leyendo?",
    "Tomo clases de alemán por las tardes.": "¿Qué idioma estudio?",
    "Me paso las noches despierta hasta las tres.": "¿Duermo mal?",
    "Nuestro gato cazó otro ratón.": "¿Tengo mascota?",
}
CHINESE = {
    "在医院当了九年护士。": "我的职业是什么？",
    "终于买了一辆二手沃尔沃。": "我开什么车？",
    "一吃虾就起疹子。": "我对哪些食物过敏？",
    "女儿三月就满六岁了。": "我的孩子多大？",
    "每周一都去游泳。": "我做什么运动？",
    "两年前搬到了成都。": "我住在哪个城市？",
    "这本小说已经看了一半。": "我在读什么书？",
    "晚上在上德文课。": "我学哪门外语？",
    "夜里总是醒到三点。": "我睡眠好吗？",
    "家里的猫又抓了一只老鼠。": "我养宠物吗？",
}
ELSEWHERE = {
    "Spanish": [
        "¿Cuántas lunas tiene Neptuno?",
        "¿Por qué cayó el Imperio romano?",
        "Explica cómo se forma un arcoíris.",
        "¿Qué es un número primo?",
        "¿Quién pintó la Capilla Sixtina?",
    ],
    "Chinese": [
        "海王星有几颗卫星？",
        "罗马帝国为何灭亡？",
        "解释彩虹如何形成。",
        "质数的定义是什么？",
        "谁画了西斯廷教堂？",
    ],
}


@pytest.fixture
def embedder(request):
    if request.param == "gguf":
        return request.getfixturevalue("gguf_file")
    if request.param != "default" and not find_spec("sentence_transformers"):
        pytest.skip("needs the sentence-transformers extra")
    return request.param


def shares(folder, embedder, answers, off_topic):
    """Of the questions, those answered in the top three; of the off-topic ones, the silent."""
    with Memory(folder, embedder=embedder, extractor=None) as memory:
        memory.record_many(
            [{"text": text, "role": "user", "session": f"s{n}"} for n, text in enumerate(answers)]
        )
        found = sum(
            remark in [hit.entry.text for hit in memory.recall(question, k=3)]
            for remark, question in answers.items()
        )
        silent = sum(not memory.context(question).recall_block for question in off_topic)
    print(f"\n{embedder}: found {found}/{len(answers)}, silent {silent}/{len(off_topic)}")
    return found / len(answers), silent / len(off_topic)


# The floors guard against regressions: they lie a little under the figures in docs/embedders.md.
@pytest.mark.parametrize(
    ("embedder", "floor"),
    [
        ("default", 0.85),
        ("gguf", 0.8),
        ("all-mpnet-base-v2", 0.85),
        (MULTILINGUAL, 0.75),
        ("intfloat/e5-small-v2", 0.6),
    ],
    indirect=["embedder"],
)
def test_an_untuned_embedder_finds_answers_and_is_mostly_silent_off_topic(
    tmp_path, embedder, floor
):
    found, silent = shares(tmp_path / "store", embedder, ENGLISH, OFF_TOPIC)
    assert found >= floor
    assert silent >= 0.8


@pytest.mark.parametrize("embedder", [MULTILINGUAL], indirect=True)
@pytest.mark.parametrize(("language", "answers"), [("Spanish", SPANISH), ("Chinese", CHINESE)])
def test_a_multilingual_model_recalls_by_meaning(tmp_path, embedder, language, answers):
    found, silent = shares(tmp_path / "store", embedder, answers, ELSEWHERE[language])
    assert found >= 0.7
    assert silent >= 0.6


@pytest.mark.parametrize("embedder", [MULTILINGUAL], indirect=True)
def test_a_multilingual_model_recalls_across_languages(tmp_path, embedder):
    answers = dict(zip(CHINESE, SPANISH.values(), strict=True))
    found, silent = shares(tmp_path / "store", embedder, answers, ELSEWHERE["Spanish"])
    assert found >= 0.6
    assert silent >= 0.8
