"""Made-up values, laid out as instruments and tools save them."""

import json

import numpy as np
import pytest

from amsapr import InputError, read
from tests.readers.helpers import noise, numbers, rows, stamps, strings, tokens

COUNT = 300
A, B = noise(COUNT), noise(COUNT, seed=1)
TICKS = np.arange(COUNT)
TIMES = stamps(COUNT, start="2024-01-30T10:00:00")
OF_DAY = [time[11:] for time in TIMES]


def table(form, *columns):
    """A line for each sample, with the values as {a} and {b}."""
    cells = zip(TICKS, A, B, TIMES, OF_DAY, *columns, strict=True)
    return [form.format(*more, n=n, a=a, b=b, t=t, hms=hms) for n, a, b, t, hms, *more in cells]


def in_turn(*tables):
    return [line for lines in zip(*tables, strict=True) for line in lines]


def with_commas(lines):
    return [line.replace(".", ",").replace("30,01,2024", "30.01.2024") for line in lines]


SETTINGS = ["Record Length,3.0e+02", "Sample Interval,1.0e-03", "Trigger Point,1.5e+02", ","]
SETTINGS += ["Source,CH1", "Vertical Units,V", "Vertical Scale,2.0", "Model Number,TDS2012"]
INFLUX = [
    "#group,false,false,true,true,false,false,true,true,true",
    "#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,"
    "string,string",
    "#default,_result,,,,,,,,",
    ",result,table,_start,_stop,_time,_value,_field,_measurement,host",
]
SPAN = "2024-01-30T00:00:00Z,2024-01-31T00:00:00Z"

# The lines, the channels' names and the rate.
RECORDINGS = {
    "scope with its settings beside the samples.csv": (
        table("{0},,{1:.6f},{a},{b},", SETTINGS + [","] * 292, TICKS / 1000 - 0.15),
        None,
        1000,
    ),
    "scope with its settings above.csv": (
        [
            *(
                "Model,MSO2024",
                "Firmware Version,1.56",
                "",
                "Point Format,Y,Y",
                "Record Length,300,300",
            ),
            *("Sample Interval,0.001,0.001", "Vertical Units,V,V", "Label,,", "TIME,CH1,CH2"),
            *table("{0:.4e},{a},{b}", TICKS / 1000 - 0.15),
        ],
        ("CH1", "CH2"),
        1000,
    ),
    "scope with a start and an increment.csv": (
        [
            "X,CH1,CH2,Start,Increment,",
            "Sequence,Volt,Volt,-1.5e-01,1.0e-03",
            *table("{n},{a},{b},"),
        ],
        ("CH1", "CH2"),
        None,
    ),
    "scope with numbered channels.csv": (
        [
            "x-axis,1,2",
            "second,Volt,Volt",
            *table("{0:+.5E},{a:+.4E},{b:+.4E}", TICKS / 1000 - 0.15),
        ],
        ("1", "2"),
        1000,
    ),
    "scope with units in brackets.csv": (
        ["Time,Channel A,Channel B", "(ms),(V),(mV)", "", *table("{0},{a},{b}", TICKS / 2)],
        ("Channel A", "Channel B"),
        2000,
    ),
    "openbci.txt": (
        [
            *("%OpenBCI Raw EXG Data", "%Number of channels = 2", "%Sample Rate = 250 Hz"),
            "Sample Index, EXG Channel 0, EXG Channel 1, Other, Other, Timestamp, Marker Channel, "
            "Timestamp (Formatted)",
            *table(
                "{0:.1f}, {a}, {b}, 192.0, 0.0, {1:.12E}, 0.0, 2024-01-30 10:00:{2:06.3f}",
                TICKS % 256,
                1706608800 + TICKS / 250,
                TICKS / 250,
            ),
        ],
        ("EXG Channel 0", "EXG Channel 1"),
        250,
    ),
    "wristband.csv": (
        ["1706608800.000000, 1706608800.000000", "32.000000, 32.000000", *table("{a},{b}")],
        None,
        32,
    ),
    "hobo.csv": (
        [
            '"Plot Title: 2071"',
            '"#","Date Time, GMT-05:00","Temp, °F","RH, %","Coupler Attached","End Of File"',
            *table("{0},01/30/24 {hms} AM,{a},{b},{1},", TICKS + 1, [""] * 299 + ["Logged"]),
        ],
        ("Temp, °F", "RH, %"),
        1,
    ),
    "logger with a column of milliseconds.csv": (
        [
            *('Vendor,"GRAPHTEC"', 'Model,"GL240"', "Sampling interval,200ms", "AMP settings"),
            *("CH,Signal name,Input,Range", 'CH1,"a",TEMP,TC_K', 'CH2,"b",DC,1V', "Data"),
            *("Number,Date&Time,ms,CH1,CH2,Alarm1", "NO.,Time,ms,degC,V,A1234567890"),
            *table(
                "{0},2024/01/30 {1},{2},{a:+},{b:+},LLLLLLLLLL",
                TICKS + 1,
                np.repeat(OF_DAY[:60], 5),
                TICKS % 5 * 200,
            ),
        ],
        ("CH1", "CH2"),
        5,
    ),
    "actigraph.csv": (
        [
            "------ Data File Created By ActiGraph GT3X+ date format M/d/yyyy at 30 Hz ------",
            *("Serial Number: NEO1", "Start Time 10:00:00", "Start Date 1/30/2024", "-" * 50),
            *("Accelerometer X,Accelerometer Y", *table("{a},{b}")),
        ],
        ("Accelerometer X", "Accelerometer Y"),
        None,
    ),
    "phone.csv": (
        ['"Time (s)";"x (m/s^2)";"y (m/s^2)"', *with_commas(table("{0:.6E};{a};{b}", TICKS / 100))],
        ("x (m/s^2)", "y (m/s^2)"),
        100,
    ),
    "labchart.txt": (
        [
            *("Interval=\t0.001 s", "ExcelDateTime=\t4.5321e+04\t30/01/2024 10:00:00"),
            *(
                "TimeFormat=\tStartOfBlock",
                "ChannelTitle=\tECG\tPulse",
                "Range=\t10.000 V\t2.000 V",
            ),
            *table("{0:g}\t{a}\t{b}", TICKS / 1000),
        ],
        ("ECG", "Pulse"),
        None,
    ),
    "rdsamp.csv": (
        [
            *("'Elapsed time','II','V'", "'hh:mm:ss.mmm','mV','mV'"),
            *table("'0:{0:06.3f}',{a},{b}", TICKS / 125),
        ],
        ("II", "V"),
        125,
    ),
    "motion sensor.txt": (
        [
            *("// Start Time: Unknown", "// Update Rate: 100.0Hz"),
            "PacketCounter\tSampleTimeFine\tAcc_X\tAcc_Y",
            *table("{0:05}\t\t{a}\t{b}", (TICKS + 65400) % 65536),
        ],
        ("Acc_X", "Acc_Y"),
        None,
    ),
    "serial monitor.txt": (table("{hms}.000 -> {a} {b}"), None, 1),
    "buoy.txt": (
        [
            *("#YY  MM DD hh mm WSPD  PRES", "#yr  mo dy hr mn  m/s   hPa"),
            *table(
                "2024 01 {0:02} {1:02} {2:02} {a} {b}",
                TICKS // 144 + 1,
                TICKS // 6 % 24,
                TICKS % 6 * 10,
            ),
        ],
        ("WSPD", "PRES"),
        None,
    ),
    "perfmon.csv": (
        [
            r'"(PDH-CSV 4.0) (GMT Standard Time)(0)","\\PC\% Idle","\\PC\Pages/sec"',
            *table('"01/30/2024 {hms}.123","{a}","{b}"'),
        ],
        (r"\\PC\% Idle", r"\\PC\Pages/sec"),
        1,
    ),
    "grafana.csv": (
        ["sep=,", '"Time","cpu {host=""a""}","latency"', *table("{t},{a}%,{b} ms")],
        ('cpu {host="a"}', "latency"),
        1,
    ),
    "influx.csv": (
        [
            *INFLUX,
            *table(f",,0,{SPAN},2024-01-30T{{hms}}Z,{{a}},used,mem,web"),
            "",
            *INFLUX,
            *table(f",,1,{SPAN},2024-01-30T{{hms}}Z,{{b}},free,mem,web"),
        ],
        ("used", "free"),
        1,
    ),
    "influx shell.csv": (
        [
            "name,tags,time,used,free",
            *table("mem,host=a,{0},{a},{b}", (1706608800 + TICKS) * 10**9),
        ],
        ("used", "free"),
        1,
    ),
    "historian.csv": (
        [
            "DateTime,TagName,Value,Quality,QualityDetail",
            *in_turn(table("{t}.000,FT101.PV,{a},0,192"), table("{t}.000,PT102.PV,{b},0,192")),
        ],
        ("FT101.PV", "PT102.PV"),
        1,
    ),
    "operator panel.csv": (
        [
            '"VarName";"TimeString";"VarValue";"Validity";"Time_ms"',
            *with_commas(
                in_turn(
                    table('"Level";"30.01.2024 {hms}";{a};1;{0:.4f}', 45321416666 + TICKS * 11.574),
                    table('"Flow";"30.01.2024 {hms}";{b};1;{0:.4f}', 45321416666 + TICKS * 11.574),
                )
            ),
        ],
        ("Level", "Flow"),
        1,
    ),
    "plc data log.csv": (
        [
            ";Date,Time,Millitm,Tagname,Value,Status,Marker",
            *in_turn(
                table("01/30/2024,{hms},{0},Level,{a},,", TICKS * 7 % 13),
                table("01/30/2024,{hms},{0},Flow,{b},,", TICKS * 7 % 13),
            ),
        ],
        ("Level", "Flow"),
        1,
    ),
    "a clock for each tag.csv": (
        ["Level Time;Level ValueY;Flow Time;Flow ValueY", *table("{t};{a};{t};{b}")],
        ("Level ValueY", "Flow ValueY"),
        1,
    ),
    "database shell.txt": (
        [" time | a | b", "------+---+---", *table(" {t} | {a} | {b}"), "(300 rows)"],
        ("a", "b"),
        1,
    ),
    "markdown.txt": (
        ["| time | a | b |", "|:---|---:|---:|", *table("| {t} | {a} | {b} |")],
        ("a", "b"),
        1,
    ),
    "amplifier with counts of samples.txt": (
        ["2 channels", "min\tCH1\tCH2\t", "\t300\t300\t", *table("{0}\t{a}\t{b}\t", TICKS / 60000)],
        ("CH1", "CH2"),
        1000,
    ),
    "wristband with a date.csv": (
        ["2024-01-30 10:00:00,2024-01-30 10:00:00", "32.0,32.0", *table("{a},{b}")],
        None,
        32,
    ),
    "labview with no times.lvm": (
        [
            *("X_Columns\tNo", "***End_of_Header***\t", "Samples\t300\t300\t", "X0\t0.0\t0.0\t"),
            *("***End_of_Header***\t\t\t", "X_Value\ta\tb\tComment", *table("\t{a}\t{b}")),
        ],
        ("a", "b"),
        None,
    ),
    "settings below the names.csv": (
        ["Sensor,a,b", "Resolution,0.004,0.004", "Units,g,g", *table("{t}:000,{a},{b}")],
        ("a", "b"),
        1,
    ),
    "named zone.csv": (["created_at,a,b", *table("{t} CET,{a},{b}")], ("a", "b"), 1),
    "matlab dates.csv": (table("{0:.8f},{a},{b}", 739281 + TICKS / 1440), None, 1 / 60),
    "addresses.csv": (
        ["time,to,a,b", *table("{t},10.0.{0}.1,{a},{b}", TICKS**2 % 199)],
        ("a", "b"),
        1,
    ),
    "columns.json": ([json.dumps({"t": TIMES, "a": A.tolist(), "b": B.tolist()})], ("a", "b"), 1),
    "wrapped.json": (
        ['{"id": 3, "data": [', ",".join(table('{{"time": "{t}", "a": {a}, "b": {b}}}')), "]}"],
        ("a", "b"),
        1,
    ),
    "nested.json": (
        ['{"in": {"id": 3}, "out": {"rows": [', ",".join(table('{{"a": {a}, "b": {b}}}')), "]}}"],
        ("a", "b"),
        None,
    ),
    "a legend below.csv": (
        [
            *("time,a,b", *table("20240130:{0:02}{1:02},{a},{b}", TICKS // 60, TICKS % 60)),
            *("", "a: the first", "b: the second, in volts"),
        ],
        ("a", "b"),
        1 / 60,
    ),
    "dates between blanks.txt": (["time a b", *table("{t} {a} {b}")], ("a", "b"), 1),
}


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording(write, name):
    lines, channels, rate = RECORDINGS[name]
    data = read(path := write(name, lines))
    assert (data.channels, data.rate) == (channels, rate and pytest.approx(rate, rel=1e-3))
    assert data.labels is None and len(data) == 1
    assert data.values.tolist() == read(path, like=data).values.tolist() == np.c_[A, B].tolist()


def test_numbered_devices_that_are_polled_in_turn(write):
    polls = in_turn(table("{t}.101, 0, {a} %"), table("{t}.103, 1, {b} %"))
    data = read(write("gpus.csv", ["timestamp, index, load [%]", *polls]))
    assert data.values[:, 0].tolist() == [*A, *B] and data.lengths.tolist() == [COUNT] * 2


def test_runs_that_are_numbered_afresh_in_each_class(write):
    lines = table("{0},{1},{2},{a}", TICKS // 150, TICKS // 30 % 5, TICKS % 30)
    data = read(write("runs.csv", ["fault,simulation,sample,a", *lines]))
    assert data.lengths.tolist() == [30] * 10 and data.labels.tolist() == [0] * 5 + [1] * 5


@pytest.mark.parametrize("label", [None, "faultNumber"])
@pytest.mark.parametrize("faults", [TICKS // 150, TICKS // 30 % 2])
def test_runs_under_a_label_of_an_unusual_name(write, faults, label):
    runs = TICKS // 30 % 5 if faults[30] == 0 else TICKS // 60
    lines = table("{0},{1}.0,{2},{a}", faults, runs + 1, TICKS % 30 + 1)
    data = read(path := write("a.csv", ["faultNumber,simulationRun,sample,a", *lines]), label=label)
    assert numbers(data) == numbers(read(path, like=data)) == A.reshape(10, 30, 1).tolist()
    assert data.labels.tolist() == faults[::30].tolist() if label else data.labels is None


def test_a_count_that_starts_again_with_no_key_is_refused(write):
    path = write("a.csv", ["sample,a", *table("{0},{a}", TICKS % 100)])
    with pytest.raises(InputError, match=r"starts again.*`case`.*`ignore`"):
        read(path)
    assert read(path, ignore="sample").lengths.tolist() == [COUNT]


@pytest.mark.parametrize(("name", "period"), [("Fractional Seconds", 1), ("f", 0.3), ("f", 1.4)])
def test_the_fraction_of_a_second_is_no_channel(write, name, period):
    seconds = 0.1 + period * TICKS + B / 1000
    lines = table("{a},{0},{1:.6f}", np.array(stamps(500))[seconds.astype(int)], seconds % 1)
    assert read(write("a.csv", [f"Reading,Time,{name}", *lines])).channels == ("Reading",)


@pytest.mark.parametrize("name", ["Tag", "Source"])
@pytest.mark.parametrize("priorities", [[2, 2, 2], [1, 3, 2]])
def test_an_alarm_journal_is_no_table_of_metrics(write, name, priorities):
    which = (A * 100).astype(int) % 3
    alarms = np.array(["LAH101", "PAL202", "TAH303"])[which]
    lines = table("{t},{0},{1}", alarms, np.array(priorities)[which])
    path = write("a.csv", [f"Time,{name},Priority", *lines])
    with pytest.raises(InputError, match=f"events in column '{name}'.*`activity`"):
        read(path)
    assert tokens(read(path, activity=name)) == [alarms.tolist()]


RECORD = [
    "LOCUS       AB{0}     120 bp    DNA     linear   BCT",
    "DEFINITION  a made-up gene",
    "FEATURES             Location/Qualifiers",
    "     source          1..120",
    "ORIGIN",
    "        1 gatcctccat atacaacggt atctccacct caggtttaga tctcaacaac ggaaccattg",
    "       61 ccgacatgag acagttaggt atcgtcgaga gttacaagct aaaacgagca gtagtcagct",
    "//",
]


@pytest.mark.parametrize(
    "lines",
    [
        table(
            "  can0  1A{0}   [{1}] {2}",
            TICKS % 7,
            TICKS % 3 + 1,
            [" 0F", " 0F A1", " 1 2 C3"] * 100,
        ),
        table("  can0  1A{0}   [2]  0F A{0}", TICKS % 7),
        table(
            "{0} = {1}",
            ['openat(AT_FDCWD, "/a", O_RDONLY)', "close(3)", "brk(NULL)"] * 100,
            TICKS % 4,
        ),
        [line.format(n) for n in range(9) for line in RECORD],
        table(" 24013001{n:012}?0{0:04}A7", TICKS**2 % 199),
        ["*U01", *["station"] * 250, *in_turn(table("{n} 4   {a}   {b}"), table("    {a}"))],
    ],
    ids=["candump", "candump of one width", "strace", "genbank", "flags run in", "wrapped rows"],
)
def test_the_records_of_other_tools_never_become_symbols(write, lines):
    with pytest.raises(InputError, match=r"fields among its words.*'log' or 'lines'"):
        read(path := write("a.txt", lines))
    assert read(path, layout="log").lengths.tolist() == [len(lines)]


@pytest.mark.parametrize("top", [[], ["@CONVERTED_FROM_TEXT", "@ITEM=12=milk"]])
def test_spmf(write, top):
    path = write("a.txt", [*top, "12 -1 3 7 -1 12 -1 -2", "7 -1 -2"])
    data = read(path)
    assert tokens(data) == tokens(read(path, like=data)) == [["12", "3", "7", "12"], ["7"]]
    assert tokens(read(path, layout="lines"))[-1] == ["7", "-1", "-2"]
    with pytest.raises(InputError, match="line 2: SPMF's sequences end in -2"):
        read(write("b.txt", ["7 -1 -2", "12 -1 3"]))


@pytest.mark.parametrize(
    "form", ["Temp: {a} C, Hum: {b} %", "x:{a},y:{b}", "m,h=a u={a},s={b} {n}"]
)
def test_measurements_among_words_never_become_symbols(write, form):
    with pytest.raises(InputError, match=r"fields among its words.*`layout`"):
        read(write("a.txt", table(form)))


STEPS = np.tile(["Create order", "Check", "Ship", "Check", "Pay"], 60)
CASES = TICKS // 5 + 1
EVENT_LOGS = {
    "disco.csv": [
        "Case ID,Activity,Resource,Start Timestamp,Complete Timestamp,Variant,Variant index,Cost",
        *table("{0},{1},R{2},{t}.000,{t}.500,Variant 1,1,{a}", CASES, STEPS, TICKS % 7),
    ],
    "prom.csv": [
        "case,event,startTime,completeTime,org:resource",
        *table("{0},{1},2024/01/30 {hms}.000,2024/01/30 {hms}.000,R{2}", CASES, STEPS, TICKS % 7),
    ],
    "erp.csv": [
        "_CASE_KEY;ACTIVITY_EN;EVENTTIME;_SORTING;USER_TYPE",
        *table(
            "8004500{0:03};{1};{t};{2};{3}", CASES, STEPS, TICKS % 5 * 10, np.tile(list("AAB"), 100)
        ),
    ],
    "help desk.csv": [
        "number,incident_state,active,reassignment_count,sys_updated_at",
        *table("INC{0:07},{1},true,{2},30/1/2024 {hms}", CASES, STEPS, TICKS % 5 // 3),
    ],
    "clicks.jsonl": table(
        '{{"session_id": "s{0}", "event": "{1}", "ts": "{t}", "ms": {a}}}', CASES, STEPS
    ),
}


@pytest.mark.parametrize("name", EVENT_LOGS)
def test_an_event_log(write, name):
    data = read(write(name, EVENT_LOGS[name]))
    assert tokens(data) == STEPS.reshape(60, 5).tolist()
    assert str(data.times[0]).startswith("2024-01-30T10:00:00")


SAID = np.tile(["job started", "job finished", "disk is full"], 100)
LOGS = {
    "syslog": table("Jan 30 {hms} web1 cron[{n}]: {0}", SAID),
    "new syslog": table("<34>1 2024-01-30T{hms}.003Z web1 app {n} ID47 - {0}", SAID),
    "access.log.1": table(
        '10.0.0.{n} - - [30/Jan/2024:{hms} +0000] "GET /a/{n} HTTP/1.1" {0} {n} "-" "curl/8.1"',
        np.tile([200, 404, 500], 100),
    ),
    "viewer.csv": [
        "Level,Date and Time,Event ID",
        *table("Information,1/30/2024 {hms} AM,{0},It ran.", np.tile([7036, 7040, 1014], 100)),
    ],
    "python.txt": table("{t},123 - app.jobs - INFO - {0}", SAID),
    "logfmt.txt": table('time=2024-01-30T{hms}Z level=info msg="{0}" took={a}', SAID),
    "bars.log": table("{t}|INFO|worker-{n}|{0}", SAID),
    "pino.log": table(
        '{{"level":30,"time":{1},"pid":7,"msg":"{0}"}}', SAID, (1706608800 + TICKS) * 1000
    ),
    "docker.log": table(
        '{{"log":"{0}\\n","stream":"stdout","time":"2024-01-30T{hms}.123456789Z"}}', SAID
    ),
    "journal.json": [
        json.dumps(
            {"__REALTIME_TIMESTAMP": f"{1706608800 + n}000000", "_PID": "7", "MESSAGE": said}
        )
        for n, said in enumerate(SAID)
    ],
}


@pytest.mark.parametrize("name", LOGS)
def test_a_log_of_three_kinds_of_line(write, name):
    data = read(write(name, LOGS[name]))
    [symbols] = tokens(data)
    assert len(data.vocabulary) == 3 and symbols == symbols[:3] * 100
    assert "-01-30T10:00:01" in str(data.times[1])


@pytest.mark.parametrize("name", ["a.fastq", "a.fq.gz", "a.txt"])
def test_fastq(write, name):
    reads = ["ACGTAC", "GGNTTA", "TTTACA"]
    records = rows(
        [f"@r{n} 1:N:0:{n % 2}" for n in range(3)], reads, "+++", ["@II>I+"] * 3, separator="\n"
    )
    data = read(write(name, records))
    assert (
        strings(data) == reads and data.ids.tolist() == ["r0", "r1", "r2"] and data.labels is None
    )
