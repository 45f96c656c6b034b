"""Corpora in miniature, laid out as their publishers do it. The sentences are model-written."""

import subprocess
import sys

import pyarrow
import pyarrow.parquet
import pytest
from media import tone

from keenear.core.audio import Audio
from keenear.core.errors import KeenearError
from keenear.core.manifest import read_manifest
from keenear.corpora.marks import clean_marks

WAV = Audio(tone(200, 1.5, 48_000), 48_000).to_wav()


def write(path, content=WAV):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


@pytest.fixture
def imported(cli, tmp_path):
    """Import `tmp_path/corpus`; gives the rows and the lines of the report."""

    def run(kind, *options):
        out = tmp_path / "out" / "m.tsv"
        out.unlink(missing_ok=True)
        status, _, errors = cli("import", kind, tmp_path / "corpus", "--out", out, *options)
        assert status == 0, errors
        rows = read_manifest(out)
        assert all(row.file.is_file() for row in rows)
        return rows, out.with_name("m.dropped.txt").read_text("utf-8").splitlines()

    return run


def summary(rows):
    return [(row.text, row.speaker, row.language, row.split) for row in rows]


@pytest.mark.parametrize(
    ("marked", "clean"),
    [
        ("[s] Ṱhoho[um]ya [cs] H_I_V [pause].", "Ṱhoho ya H I V ."),
        ("ndi [ khou [um amba pause] [cs]zwone", "ndi khou amba zwone"),
        ("[umuntu\tomkhulu\n", "umuntu omkhulu"),
        ("=n'wana, T\u032d", "n'wana, Ṱ"),
    ],
)
def test_marks_go_and_spelling_stays(marked, clean):
    assert clean_marks(marked) == clean


def test_nchlt_with_and_without_its_wrapper_folder(imported, tmp_path):
    def xml(language, *texts):
        recordings = "".join(
            f'<recording audio="nchlt_{language}/audio/500/{n}.wav" duration="9" md5sum="0">'
            f"<orth>{text}</orth></recording>"
            for n, text in enumerate(texts)
        )
        return f'<corpus><speaker id="500" age="-1" gender="male">{recordings}</speaker></corpus>'

    corpus = tmp_path / "corpus"
    write(corpus / "transcriptions/nchlt_zul.tst.xml", xml("zul", "[s] yebo", "[s]", "cha"))
    write(corpus / "nchlt_ven/transcriptions/nchlt_ven.trn.xml", xml("ven", "ḓuvha")[:-5])
    for path in ("audio/500/0.wav", "audio/500/1.wav", "nchlt_ven/audio/500/0.wav"):
        write(corpus / path)
    rows, dropped = imported("nchlt")
    assert summary(rows) == [
        ("ḓuvha", "nchlt_ven_500", "ven", "train"),
        ("yebo", "nchlt_zul_500", "zul", "test"),
    ]
    assert [rows[0].extra[key] for key in ("duration_s", "age", "corpus")] == ["1.50", "", "nchlt"]
    for line, reason in zip(dropped, ("not XML", "no words", "cannot be read"), strict=True):
        assert reason in line


def shard(path, *rows, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    table = [
        {
            "audio": {"bytes": audio, "path": "../x.wav"},
            "audio_id": "../x",
            "recorder_uuid": "=r1",
            "transcript": text,
            "duration": 0.1,
        }
        for text, audio in rows
    ]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(table), path, **options)


def test_swivuriso_keeps_long_clips_and_tells_dev_from_dev_test(imported, tmp_path):
    corpus, long = tmp_path / "corpus", Audio(tone(200, 40, 8000), 8000).to_wav()
    bad = [(None, WAV), ("a [?] b", WAV), ("c", b"junk"), ("d", None)]
    shard(corpus / "tso/train-00000.parquet", ("N'wana [um] u ta.", long), *bad)
    shard(corpus / "zul/train-00000.parquet", ("Yebo", WAV))
    shard(corpus / "zul/dev-00000.parquet", ("Cha", WAV))
    shard(corpus / "zul/dev_test-00000.parquet", ("Hamba", WAV))
    write(corpus / "zul/train-00001.parquet", b"half a download")
    rows, dropped = imported("swivuriso")
    assert summary(rows) == [
        ("N'wana u ta.", "'=r1", "tso", "train"),
        ("Cha", "'=r1", "zul", "dev"),
        ("Hamba", "'=r1", "zul", "test"),
        ("Yebo", "'=r1", "zul", "train"),
    ]
    assert [row.audio(60).duration_s for row in rows] == [40, 1.5, 1.5, 1.5]
    reasons = ("no words", "missing words", "not an audio file", "no audio", "cannot be read")
    assert [reason in line for line, reason in zip(dropped, reasons, strict=True)] == [True] * 5
    assert imported("swivuriso", "--keep-incomplete")[0][1].text == "a b"


def test_a_shard_is_streamed(tmp_path):
    rows = [("yebo", bytes([n]) * 1_000_000) for n in range(100)]
    options = {"compression": "none", "use_dictionary": False, "write_batch_size": 1}
    shard(tmp_path / "train-0.parquet", *rows, **options)
    script = (
        "import pathlib, pyarrow; from keenear.corpora import swivuriso;"
        "print(sum(1 for _ in swivuriso.read(pathlib.Path('.'))),"
        "pyarrow.default_memory_pool().max_memory())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    count, peak_bytes = map(int, printed.split())
    assert count == 100
    assert peak_bytes < 40_000_000


def test_common_voice_takes_quotes_literally(imported, tmp_path):
    folder = tmp_path / "corpus" / "cv-corpus" / "tn"
    lines = ["client_id\tpath\tsentence", 'c1\ta.mp3\t"Dumela, mma', 'c2\tb.mp3\t"Ee"', "c3", ""]
    write(folder / "dev.tsv", "\ufeff" + "\r\n".join(lines))
    write(folder / "test.tsv", "path\tsentence\na.mp3\tlê\n".encode("cp1252"))
    write(folder / "validated.tsv", "\n".join(lines))
    for name in "ab":
        write(folder / "clips" / f"{name}.mp3")
    rows, dropped = imported("common-voice")
    assert summary(rows) == [('"Dumela, mma', "c1", "tsn", "dev"), ('"Ee"', "c2", "tsn", "dev")]
    assert "dev.tsv, line 4" in dropped[0]
    assert "not UTF-8" in dropped[1]


def test_fleurs(imported, tmp_path):
    folder = tmp_path / "corpus" / "xh_za"
    write(folder / "test.tsv", "7\t1.wav\tMolo, mama.\tmolo mama\tm o l o |\t24000\tFEMALE\n")
    write(folder / "audio/test/1.wav")
    assert summary(imported("fleurs")[0]) == [("Molo, mama.", None, "xho", "test")]


def test_a_folder_of_text_files_and_tables(imported, tmp_path):
    corpus = tmp_path / "corpus"
    for name in ("sesotho/dev/thabo/a.WAV", "b.wav", "lone.wav", "._b.wav"):
        write(corpus / name)
    write(corpus / "sesotho/dev/thabo/a.txt", "Lešano\r\nle leng\r\n".encode("utf-16"))
    write(corpus / "Test.csv", 'File_name;Transcription;Speaker\nb.wav;"Ee; mme";Palesa\n')
    rows, [dropped] = imported("folder")
    assert summary(rows) == [
        ("Ee; mme", "Palesa", None, "test"),
        ("Lešano le leng", "thabo", "sot", "dev"),
    ]
    assert "lone.wav: no table lists it" in dropped
    assert {row.language for row in imported("folder", "--language", "Setswana")[0]} == {"tsn"}


def test_an_earlier_import_in_the_folder_is_not_read_as_its_table(cli, tmp_path):
    write(tmp_path / "a.wav")
    for text in ("yebo", "cha"):
        write(tmp_path / "a.txt", text)
        cli("import", "folder", tmp_path, "--out", tmp_path / f"{text}.tsv")
        assert [row.text for row in read_manifest(tmp_path / f"{text}.tsv")] == [text]


def test_a_failed_import_loses_nothing(cli, imported, tmp_path):
    corpus, out = tmp_path / "corpus", tmp_path / "out" / "m.tsv"
    write(corpus / "a.wav")
    write(corpus / "a.txt", "yebo")
    imported("folder")
    new = out.with_name("new.tsv")
    assert "does not look like a nchlt corpus" in cli("import", "nchlt", corpus, "--out", new)[2]
    for taken in (out, corpus / "a.txt"):
        assert "exists already" in cli("import", "folder", corpus, "--out", taken)[2]
    write(corpus / "a.wav", b"")
    assert "No row" in cli("import", "folder", corpus, "--out", new)[2]
    assert not new.exists()
    assert (read_manifest(out)[0].text, (corpus / "a.txt").read_text()) == ("yebo", "yebo")


@pytest.mark.parametrize(("text", "code_page"), [("kêlê ô š", "cp1252"), ("gęś", "cp1250")])
def test_text_in_a_code_page_is_refused_and_unicode_is_kept(imported, tmp_path, text, code_page):
    for name, encoding in zip("abc", ["utf-8-sig", "utf-16", code_page], strict=True):
        write(tmp_path / f"corpus/{name}.wav")
        write(tmp_path / f"corpus/{name}.txt", text.encode(encoding))
    write(tmp_path / "corpus/all.csv", f"path;text\na.wav;{text}".encode(code_page))
    rows, dropped = imported("folder")
    assert [row.text for row in rows] == [text, text]
    assert "all.csv is not in Unicode" in dropped[0]
    assert "c.txt is not in Unicode" in dropped[1]
    with pytest.raises(KeenearError, match="save it as UTF-8"):
        read_manifest(tmp_path / "corpus/all.csv", task="tonal")
