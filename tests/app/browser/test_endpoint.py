def test_recording_stops_after_the_word_and_not_before(page):
    """Levels in dB for blocks of 20 ms; the answer is the block at which the take ends."""
    page.goto("/")

    def ends_at(*stretches, noise=-70):
        levels = [level or noise for level, blocks in stretches for _ in range(blocks)]
        return page.evaluate(
            """async ([before, levels]) => {
              const { findWord } = await import("/static/endpoint.js");
              return levels.findIndex((_, n) => findWord(before, levels.slice(0, n + 1)).over) + 1;
            }""",
            [[noise] * 150, levels + [noise] * 600],
        )

    assert ends_at((0, 50), (-20, 25)) == 75 + 35
    assert ends_at((-20, 3), (0, 100), (-20, 25)) == 128 + 35  # The key's click is no word.
    assert ends_at((-20, 10), (0, 25), (-20, 10)) == 45 + 35  # Nor is a gap the word's end.
    assert ends_at((-20, 15), (-52, 60)) == 75 + 35  # A long, faint s is a part of the word.
    assert ends_at((0, 20), (-20, 25), noise=-38) == 45 + 35
    assert ends_at() == 350
    assert ends_at((-20, 600)) == 500
