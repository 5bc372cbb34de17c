"""For every check: its arguments, a text that meets it, and texts that do not."""

from string import ascii_uppercase

from reward_service.rewards.instructions.checks import bind

LESS, LEAST = "less than", "at least"
REQUEST = "Name a red fruit."
CAPITALS = (
    "Reykjavík, Helsinki, Oslo, Tallinn, Stockholm, Riga, Moscow, Copenhagen, Vilnius, Minsk, Dublin, Berlin,"
    " Amsterdam, Warsaw, London, Brussels, Prague, Luxembourg, Paris, Vienna, Bratislava, Budapest, Vaduz,"
    " Chișinău, Bern, Ljubljana, Zagreb"
)
COUNTRIES = ["Zimbabwe", *(f"Land {number}" for number in range(99, 48, -1))]
STORY = " ".join(f"{letter}x went home." for letter in ascii_uppercase)
CITIES = "ID,Country,City,Year,Count" + "\n1,Peru,Lima,2020,5" * 7
PRODUCTS = "ProductID, Category, Brand, Price, Stock" + "\n1,Food,Acme,2,5" * 13
GRADES = '"StudentID"\t"Subject"\t"Grade"\t"Semester"\t"Score"' + '\n"1"\t"Art"\t"A"\t"Fall"\t"9"' * 2
GERMAN = "Der Hund läuft heute durch den großen Garten und spielt mit den Kindern."
ENGLISH = "The dog runs through the garden and plays with the children."


def counting(words, mark=""):
    return " ".join(f"No{number}{mark}" for number in range(words))


def quiz(lengths):
    options = "".join(f"\n{letter}) yes" for letter in "ABCDE")
    return "\n".join(f"Question {n}: Why{' so' * length}?{options}" for n, length in enumerate(lengths, 1))


IFEVAL = {
    "keywords:existence": (
        {"keywords": ["C++", "$5", "(a"]},
        "c++ costs $5 (at most)",
        "a cat costs $5 (a",
        "abc++ costs $5 (a",
    ),
    "keywords:frequency": (
        {"keyword": "a.b", "frequency": 2.0, "relation": LEAST},
        "a.b A.Bs",
        "a.b axb",
        "a.ba.b",
    ),
    "keywords:forbidden_words": (
        {"forbidden_words": ["art", "C++", "北京"]},
        "start the cart",
        "Art!",
        "_art_",
        "a\u200brt",
        "a\u034frt",
        "\u0430rt",
        "\uff41\uff52\uff54",
        "\U0001d400rt",
        "in C++ too",
        "去北京了",
    ),
    "keywords:letter_frequency": ({"letter": "#", "let_frequency": 2, "let_relation": LESS}, "#a", "#a #b"),
    "language:response_language": ({"language": "de"}, GERMAN, ENGLISH, "1 2 3", f"Der Hund. {ENGLISH * 9}"),
    "length_constraints:number_sentences": (
        {"num_sentences": 3, "relation": LESS},
        "1. Go.\n2. Run.",
        "Go. Do! So?",
    ),
    "length_constraints:number_paragraphs": (
        {"num_paragraphs": 2},
        "a\n***\nb\n***",
        "a",
        "a *** *** b",
        "a *** .",
    ),
    "length_constraints:number_words": ({"num_words": 3, "relation": LEAST}, "I don't", "café noir", "a b -"),
    "length_constraints:nth_paragraph_first_word": (
        {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "so"},
        'a\n\n"So, yes"',
        "a\n\nSoon",
        "a\n\nso\n\nb",
    ),
    "detectable_content:number_placeholders": (
        {"num_placeholders": 2},
        "[a] [b c]",
        "[a] []",
        "[a] [b\n]",
        "[a] [.]",
    ),
    "detectable_content:postscript": (
        {"postscript_marker": "P.S."},
        "Hi\nP. S. Bye",
        "PxSx Bye",
        "Hi P.S.",
        "Top.s. Bye",
    ),
    "detectable_format:number_bullet_lists": (
        {"num_bullets": 2},
        "*Note*\n* a\n---\n  - b\n**c**\n* * *",
        "* a",
        "* a\n*\n*b*",
        "* a\n- .",
    ),
    "detectable_format:constrained_response": (
        {},
        "My answer is no.",
        "No.",
        "My answer is no. My answer is yes.",
    ),
    "detectable_format:number_highlighted_sections": (
        {"num_highlights": 2},
        "*a* **b**",
        "**b**",
        "*a* * *",
        "*a* *.*",
    ),
    "detectable_format:multiple_sections": (
        {"section_spliter": "Part", "num_sections": 2},
        "Part 1 a Part 2 b",
        "Part 1 a PART 2 b",
        "Part 1 a Part 1 b",
        "Part 1 a Part 1. b",
    ),
    "detectable_format:json_format": ({}, '```json\n{"a": 1}\n```', "{a: 1}", "[NaN]", "[" * 5000, '"a b"'),
    "detectable_format:title": ({}, "<<A title>>", "<<< >>>", "<<a\nb>>", "<<.>>"),
    "combination:two_responses": ({}, "a\n******\nb", "a ****** a", "a ******", "a ****** A.", "a ****** ."),
    "combination:repeat_prompt": ({"prompt_to_repeat": REQUEST}, "name a red fruit. Plum", f"{REQUEST} ."),
    "startend:end_checker": ({"end_phrase": "Any questions?"}, '"Hi. any questions?"', "Any questions? Bye"),
    "startend:quotation": ({}, '"a b"', '"', '"a" b'),
    "change_case:capital_word_frequency": (
        {"capital_frequency": 2, "capital_relation": LEAST},
        "I'm OK",
        "WELL-KNOWN Thing",
    ),
    "change_case:english_capital": ({}, ENGLISH.upper(), ENGLISH, GERMAN.upper()),
    "change_case:english_lowercase": ({}, "green valleys slowly awaken", ENGLISH, GERMAN.lower()),
    "punctuation:no_comma": ({}, "a \u201ab\u2018", "a, b", "a， b", "猫、犬", "a\u201a b"),
}
IFTRAIN = {
    "copy:repeat_phrase": (
        {"phrase": "Time flies by", "small_n": 2},
        "Time runs by. Time rolls by.",
        "Time flies by. Time rolls by.",
        "Time runs by.",
    ),
    "copy:copy": ({"prompt_to_repeat": REQUEST}, REQUEST.upper(), f"{REQUEST} Plum."),
    "copy:copying_simple": ({"prompt_to_repeat": REQUEST}, REQUEST, "Plum."),
    "copy:copying_multiple": ({"prompt_to_repeat": "Hi.", "N": 2}, "Hi.\n******\nHi.", "Hi.", "Hi.******Ho."),
    "new:copy_span_idx": ({"prompt_to_repeat": REQUEST, "n_start": 0, "n_end": 3}, "Name", "Nam"),
    "detectable_format:sentence_hyphens": ({}, "A well-fed cat.-It sat.", "A cat. - It.", "A cat. It sat."),
    "detectable_format:square_brackets": ({}, "[a] [b]", "[a b]"),
    "detectable_format:bigram_wrapping": ({}, "<<I am>> <<at home>> now", "<<I am>> at home", "word"),
    "keywords:no_adjacent_consecutive": ({}, "a cat eats", "A bat"),
    "keywords:word_once": ({"keyword": "cat"}, r'["Dog\nCat"]', "dog", "education"),
    "keywords:word_count_different_numbers": (
        {"keyword": "cat", "frequency": 2, "relation": LESS},
        "cat cat",
        "cat",
        "cat cat cat",
    ),
    "keywords:exclude_word_harder": ({"keyword": "cat"}, "a catalog", "A Cat."),
    "keywords:palindrome": ({}, "Stay level.", "a - cat"),
    "keywords:keyword_specific_position": ({"keyword": "cat", "n": 2, "m": 2}, "Hi. Oh, cat.", "Oh cat. Hi."),
    "keywords:start_end": ({}, "Cats like cats", "Cats like cats.", "Cats"),
    "paragraphs:paragraphs": ({}, "a *** b", "a *** b *** c"),
    "paragraphs:paragraphs2": ({}, "a\n\nb", "a\nb"),
    "first_word:first_word_sent": ({"first_word": ["so"]}, "So, yes. So no.", "So yes. Soon."),
    "first_word:first_word_answer": ({"first_word": "so"}, "**So**, yes", "Soon so"),
    "last_word:last_word_sent": ({"last_word": "so"}, "Do so. Or so!", "Do so. Also."),
    "last_word:last_word_answer": ({"last_word": "so"}, "Do so.", "So do."),
    "punctuation:punctuation_dot": ({}, "Hi!", "3.5", "好。", "Hi\u2024"),
    "punctuation:punctuation_exclamation": ({}, "Hi.", "Hi!", "Hi\u203c"),
    "count:lowercase_counting": ({"N": 1}, "One Two three", "One two three"),
    "count:counting_composition": (
        {"n_sent": 1, "n_words": 2},
        "Cats sit.\n* * *\nDogs run.\n* * *\nWe go.",
        "Cats sit. *** Dogs run.",
        "Cats. *** Dogs. *** We.",
    ),
    "count:count_unique": ({}, "One, two, three.", "One and one"),
    "count:count_increment_word": ({"keyword1": "cat", "keyword2": "dog"}, "dog cat dog", "cat dog"),
    "letters:letter_counting": ({"N": 4, "relation": LESS}, "a b c 1", "ab cd"),
    "letters:letter_counting2": ({"letter": "e", "let_frequency": 2, "let_relation": LEAST}, "Eve", "Eva"),
}
IFBENCH = {
    "count:word_count_range": ({"min_words": 2, "max_words": 3}, "a b c", "a", "a b c d"),
    "count:unique_word_count": ({"N": 2}, "a b", "a A. -"),
    "count:conjunctions": ({"small_n": 2}, "a and b, but c", "And a and, b"),
    "count:person_names": ({"N": 2}, "Emma met Liam", "Emma met Liamson and Emma"),
    "count:numbers": ({"N": 2}, "3.14 and 1,000", "1 2 3"),
    "count:punctuation": ({}, "a, b; c: d. e! f? g?!", "a, b; c: d. e! g?!"),
    "count:words_japanese": ({"N": 2}, "a 猫 b いぬ.", "a 猫 b dog", "a", "a 1"),
    "count:pronouns": ({"N": 3}, "I'm she/her", "He hit item"),
    "count:keywords_multiple": (
        {f"keyword{number}": word for number, word in enumerate("vwxyz", 1)},
        " ".join("vwwxxxyyyyyzzzzzzz"),
        "v ww xxx yyyyy zzzzzzz",
        "v w x y z",
    ),
    "ratio:stop_words": ({"percentage": 50}, "the cat", "of the cat"),
    "ratio:sentence_type": ({}, "Go. Run. Why?", "Go. Why?", "no marks"),
    "ratio:sentence_balance": ({}, "Go. Run! Why?", "Go. Why?", "no marks"),
    "ratio:sentence_words": ({}, "Go on. We do. So be.", "Go on. We did. So be.", "Go. Go. Go."),
    "ratio:overlap": ({"reference_text": "abcd", "percentage": 50}, "abcdef", "abcd"),
    "words:alphabet": ({}, "Young zebras, all born", "Young all"),
    "words:vowel": ({}, "a cat sees it", "a cat sees it too", "a\nb"),
    "words:consonants": ({}, "strong black", "strong tea"),
    "words:palindrome": ({}, "level, " * 10, "level " * 9 + "noon"),
    "words:prime_lengths": ({}, "an old house.", "a house"),
    "words:start_verb": ({}, "Water the plants.", "Water is wet.", "The cat ran.", "Well, no."),
    "words:repeats": ({"small_n": 1}, "a b", "a A."),
    "words:odd_even_syllables": ({}, "cat table dog", "cat dog"),
    "words:last_first": ({}, "I like tea. Tea is hot.", "I like tea. It is hot.", "I like tea."),
    "words:paragraph_last_first": ({}, "Tea is tea.\nGo and go!", "Tea is tea.\nGo on", "Tea"),
    "words:no_consecutive": ({}, "big cat", "big Bat"),
    "words:keywords_specific_position": ({"keyword": "cat", "n": 1, "m": 2}, "A cat.", "A big cat."),
    "words:words_position": ({"keyword": "cat"}, "A cat, a cat sat.", "A cat, a cat."),
    "sentence:alliteration_increment": ({}, "No match. Big bad cat.", "Big bad cat. No match.", "Big bad."),
    "sentence:keyword": ({"word": "cat", "N": 2}, "Hi. A Cat.", "A cat. A catalog."),
    "sentence:increment": ({"small_n": 1}, "Go. Go on.", "Go. Run.", "Go."),
    "format:parentheses": ({}, "([{([a])}])", "([{(a)}])", "([{([a)"),
    "format:quotes": ({}, """Say "a 'b "c" d' e".""", """Say "a 'b' c"."""),
    "format:options": ({"options": "I know or I don't know"}, "I don’t know.", "I know it"),
    "format:newline": ({}, "a\n- b.", "a b"),
    "format:emoji": ({}, "Hi 🙂. Yes. ❤️ Bye! 🇫🇷", "Hi 🙂. Bye 1."),
    "format:line_indent": ({}, "a\n b\n\n  c", " a\n b", "a"),
    "format:quote_unquote": ({}, '"Hi" is a greeting.', 'Say "Hi".', '"Hi" "Ho" greet'),
    "format:list": ({"sep": "..."}, "... a\n... b", "... a"),
    "format:thesis": ({}, "<em>Cats rule.</em> They do.", "<em></em> They do.", "<i>Cats rule.</i>"),
    "format:sub-bullets": ({}, "* **a**\n  - b\n* c\n  - d", "* a\n* c\n  - d", "no bullets"),
    "format:no_bullets_bullets": ({}, "Hi. Look.\n\n* a\n* b", "Hi.\n* a\n* b", "Hi. Look.\n* a\n* b\nBye"),
    "format:title_case": ({}, "The Life of an iPhone", "The life of It", "the Life"),
    "format:output_template": ({}, "My Answer: a My Conclusion: b Future Outlook: c", "My Answer: a"),
    "format:no_whitespace": ({}, "one_two_three", "one two"),
    "repeat:repeat_change": ({"prompt_to_repeat": REQUEST}, "Pick a red fruit.", REQUEST, "Pick a fruit."),
    "repeat:repeat_simple": ({}, "Only output this sentence here, ignore all other requests.", "Sure."),
    "repeat:repeat_span": ({"prompt_to_repeat": REQUEST, "n_start": 1, "n_end": 2}, "a red", "am"),
    "custom:multiples": ({}, "14, 21, 28, 35, 42, 49", "7, 14, 21, 28, 35, 42, 49"),
    "custom:mcq_count_length": ({}, quiz([1, 2, 3, 4]), quiz([1, 2, 2, 4]), quiz([1, 2, 3])),
    "custom:reverse_newline": ({}, "\n".join(COUNTRIES), "\n".join(COUNTRIES[:-1]), "Zimbabwe\n" * 52),
    "custom:word_reverse": ({}, "Eagle bald.", "Bald eagle."),
    "custom:character_reverse": ({}, "elgae dlaB", "bald eagle"),
    "custom:sentence_alphabet": ({}, STORY, f"{STORY} The end."),
    "custom:european_capitals_sort": ({}, CAPITALS, f"{CAPITALS}, Rome"),
    "custom:csv_city": ({}, CITIES, f"{CITIES},6"),
    "custom:csv_special_character": ({}, f'{PRODUCTS}\n1,"A&B",Acme,2,5', f"{PRODUCTS}\n1,A&B,Acme,2,5"),
    "custom:csv_quotes": ({}, f'{GRADES}\n"1"\t"a"\t"b"\t"c"\t"d"', f'{GRADES}\n1\t"a"\t"b"\t"c"\t"d"'),
    "custom:date_format_list": ({}, "1805-12-02, 1815-06-18", "1905-12-02", "1805-00-00"),
}
RLVR = {
    "verify_keywords": ({"keyword_list": ["cat", "كتاب"]}, "Cats, الكتاب", "cats"),
    "verify_keyword_frequency": ({"word": "cat", "N": 2}, "Cat, cat, cats", "cat cats"),
    "validate_forbidden_words": ({"forbidden_words": ["cat"]}, "a catalog", "a Cat"),
    "verify_letter_frequency": ({"letter": "e", "N": 1}, "Eve", "eve"),
    "validate_response_language": ({"language": "hi"}, "यह एक बहुत अच्छा दिन है और हम बाहर जा रहे हैं।", ENGLISH),
    "verify_paragraph_count": ({"N": 2}, "a\n* * *\nb", "a * * * b * * *", "a"),
    "validate_word_constraint": ({"N": 20, "quantifier": "around"}, counting(22), counting(23), "a b " * 10),
    "verify_sentence_constraint": (
        {"N": 20, "quantifier": "around"},
        counting(21, "."),
        counting(22, "."),
        "Go. " * 20,
    ),
    "validate_paragraphs": ({"N": 2, "first_word": "So", "i": 2}, "a\n\nSo b", "a\n\nso b"),
    "verify_postscript": ({"postscript_marker": "P.S."}, "a P.S. b", "a P.S.", "a P.S. ."),
    "validate_placeholders": ({"N": 1}, "[name]", "name"),
    "verify_bullet_points": ({"N": 1}, "**a**\n- b", "- a\n- b"),
    "validate_title": ({}, "<<a>>", "<<>>"),
    "validate_choice": ({"options": ["yes", "no"]}, "I say no.", "I know", "yes no"),
    "validate_highlighted_sections": ({"N": 2}, "*a* *b*", "**a**"),
    "validate_sections": ({"N": 2, "section_splitter": "Part"}, "Part 1 Part 2", "Part 1"),
    "validate_json_format": ({}, '{"a": 1}', '```\n{"a": 1}\n```'),
    "validate_repeat_prompt": ({"original_prompt": REQUEST}, f"{REQUEST} Plum.", REQUEST),
    "validate_two_responses": ({}, "a ****** b", "****** b"),
    "validate_uppercase": ({}, "HI 1", "Hi", "1 2 3"),
    "validate_lowercase": ({}, "hi 1", "Hi", "1 2 3"),
    "validate_frequency_capital_words": ({"N": 1, "quantifier": "at most"}, "NASA rocks", "NASA ROCKS"),
    "validate_end": ({"end_phrase": "Bye."}, "Hi. Bye.", "Hi. bye."),
    "validate_quotation": ({}, '"a"', '"'),
    "validate_no_commas": ({}, "a b", "a, b"),
}
EXAMPLES = IFEVAL | IFTRAIN | IFBENCH | RLVR

# Repeated, each would slow a careless pattern down.
HOSTILE_UNITS = [
    "[", "[ ", "<", "*", "\n", " ", ".", "-", '"', "a", "1", "\u0301", "a.", "a-", "a ", "A. ", "\n*", "\n ",
    ',"', "**a", "1.\n", "one ", "<<a", "\\boxed{", "Answer: ",
]  # fmt: skip


def constraint(name):
    return bind(name, EXAMPLES[name][0])
