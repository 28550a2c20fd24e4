"""Made-up values, laid out from memory as further instruments and tools save them."""

import numpy as np
import pytest

from amsapr import InputError, read
from tests.readers.helpers import stamps
from tests.readers.test_instruments import TICKS, A, B, in_turn, table

P, Q = np.rint(A * 40 + 512).astype(int), np.rint(B * 40 + 512).astype(int)
FRACTIONS, WHOLE = np.c_[A, B], np.c_[P, Q]
UNIX = 1706608800 + TICKS
SAID = np.random.default_rng(0).integers(0, 3, 300)


def picked(*choices):
    return np.array(choices)[SAID]


def paged(header, lines, size):
    return [line for n in range(0, len(lines), size) for line in (*header, *lines[n : n + size])]


# The lines, and what they hold: one recording's values, or None if they hold none.
FILES = {
    "benchlink.csv": (
        [
            *("Name:,Data INSTR 1/30/2024 10:00:00", "Owner:,lab", "Comments:,"),
            *("Acquisition Date:,1/30/2024 10:00:00 AM", "Total Channels:,2"),
            "Channel,Name,Function,Range,Resolution,AdvSettings,Scale,Gain,Offset,Label,Test",
            "101,T1,Temp (Type K),None,C,Temp#1#0.016,False,1,0,C,Off",
            "102,,DC Voltage,Auto,5.5,DC Voltage#1#0.016,False,1,0,VDC,Off",
            "Scan  Control:,Start Action:,Immediately,Stop Action:,User Terminated",
            "Scan,Time,101 <T1> (C),Alarm 101,102 (VDC),Alarm 102",
            *table("{0},1/30/2024 {hms}:017,{a},0,{b},0", TICKS + 1),
        ],
        FRACTIONS,
    ),
    "yokogawa.csv": (
        [
            *('"Header Size",15', '"Model Name","DLM2000"', '"Comment",""', '"BlockNumber",1'),
            *('"TraceName","CH1","CH2"', '"BlockSize",300,300', '"VUnit","V","V"'),
            *('"SampleRate",1000.0,1000.0', '"HResolution",1.0E-03,1.0E-03'),
            *('"HOffset",-1.5E-01,-1.5E-01', '"HUnit","s","s"', '"DisplayBlockSize",300,300'),
            *('"Date","2024/01/30","2024/01/30"', '"Time","10:00:00.12","10:00:00.12"', ""),
            *table(" ,{a:.4E},{b:.4E}"),
        ],
        FRACTIONS,
    ),
    "lecroy.csv": (
        [
            *("LECROYWR104Xi,41234,Waveform", "Segments,1,SegmentSize,300"),
            *("Segment,TrigTime,TimeSinceSegment1", "#1,30-Jan-2024 10:00:00,0", "Time,Ampl"),
            *table("{0:.6e},{a}", TICKS * 2e-9 - 3e-7),
        ],
        FRACTIONS[:, :1],
    ),
    "vicon.csv": (
        [
            *("Devices", "1000", ",,Plate 1 - Force,", "Frame,Sub Frame,Fx,Fy", ",,N,N"),
            *table("{0},{1},{a},{b}", TICKS // 10 + 1, TICKS % 10),
        ],
        FRACTIONS,
    ),
    "shimmer.csv": (
        [
            '"sep=\t"',
            "Shimmer_A1_Timestamp_Unix_CAL\tShimmer_A1_GSR_CAL\tShimmer_A1_Accel_X_CAL\t",
            "ms\tkOhms\tm/(s^2)\t",
            *table("{0:.15E}\t{a}\t{b}\t", 1706608800000 + TICKS * 19.53125),
        ],
        FRACTIONS,
    ),
    "polar.txt": (
        [
            "Phone timestamp;sensor timestamp [ns];timestamp [ms];ecg [uV]",
            *table(
                "2024-01-30T10:00:{0:06.3f};{1};{2:.6f};{3}",
                *(TICKS / 130, 599616000000000000 + TICKS * 7692308, TICKS * 7.692308, P),
            ),
        ],
        WHOLE[:, :1],
    ),
    "mind monitor.csv": (
        [
            "TimeStamp,RAW_TP9,RAW_AF7,HeadBandOn,Battery,Elements",
            "2024-01-30 09:59:59.900,,,,,/muse/event/connected Muse-1A2B",
            *table("{t}.000,{a},{b},1,85.00"),
        ],
        np.r_[[[np.nan] * 2], FRACTIONS],
    ),
    "opensignals.txt": (
        [
            "# OpenSignals Text File Format. Version 1",
            '# {"20:16:02": {"sampling rate": 100, "column": ["nSeq", "I1", "I2", "A1", "A2"]}}',
            "# EndOfHeader",
            *table("{0}\t0\t0\t{1}\t{2}\t", TICKS % 16, P, Q),
        ],
        WHOLE,
    ),
    "vmstat.txt": (
        paged(
            [
                "procs -----------memory---------- ---swap-- -system--",
                " r  b   swpd   free   buff  cache   si   so   in   cs",
            ],
            table(" 1  0      0 812344  20480 901232    0    0 {0:4} {1:4}", P, Q),
            21,
        ),
        WHOLE,
    ),
    "sar.txt": (
        [
            *("Linux 6.1.0-17-amd64 (web1) \t01/30/2024 \t_x86_64_\t(4 CPU)", ""),
            "09:59:59 AM     CPU     %user     %nice   %system",
            *table("{hms} AM     all {a:9}      0.00 {b:9}"),
            "Average:        all      0.02      0.00      0.01",
        ],
        FRACTIONS,
    ),
    "sadf.csv": (
        ["# hostname;interval;timestamp;CPU;%user;%system", *table("web1;1;{t} UTC;-1;{a};{b}")],
        FRACTIONS,
    ),
    "dstat.csv": (
        [
            *('"Dstat 0.7.4 CSV output"', '"Host:","web1",,,,"User:","root"'),
            *('"Cmdline:","dstat -t -c --output a.csv",,,,"Date:","30 Jan 2024 10:00:00 UTC"', ""),
            *('"system","total cpu usage",', '"time","usr","sys"', *table("30-01 {hms},{a},{b}")),
        ],
        FRACTIONS,
    ),
    "jmeter.csv": (
        [
            "timeStamp,elapsed,label,responseCode,responseMessage,threadName,success,Latency",
            *table("{0},{1},Home page,200,OK,Thread Group 1-1,true,{2}", UNIX * 1000, P, Q),
        ],
        WHOLE,
    ),
    "zeek conn.log": (
        [
            *(r"#separator \x09", "#set_separator\t,", "#path\tconn", "#open\t2024-01-30-10-00-00"),
            "#fields\tts\tuid\tid.orig_h\tproto\torig_bytes\tresp_bytes",
            "#types\ttime\tstring\taddr\tenum\tcount\tcount",
            *table("{0}.120000\tCx{n}Yz\t10.0.0.7\ttcp\t{1}\t{2}", UNIX, P, Q),
            "#close\t2024-01-30-11-00-00",
        ],
        WHOLE,
    ),
    "iis.log": (
        [
            *("#Software: Microsoft Internet Information Services 10.0", "#Version: 1.0"),
            "#Date: 2024-01-30 10:00:00",
            "#Fields: date time s-ip cs-method cs-uri-stem s-port c-ip sc-status time-taken",
            *table(
                "{3} 10.0.0.1 {0} 443 10.1.0.{1} 200 {2}",
                *(picked("GET /", "GET /cart", "POST /pay"), TICKS**2 % 199, P),
                np.array(stamps(9000))[np.abs(A * 20).astype(int).cumsum()],
            ),
        ],
        WHOLE[:, :1],
    ),
    "wireshark.csv": (
        [
            '"No.","Time","Source","Destination","Protocol","Length","Info"',
            *table(
                '"{0}","{1:.6f}","10.0.0.7","10.0.0.1","{2}","{3}","{4}"',
                *(TICKS + 1, np.abs(A).cumsum(), picked("TCP", "DNS", "TLSv1.2"), P),
                picked("51234 > 443 [ACK] Seq=1", "Standard query A a.test", "Application Data"),
            ),
        ],
        WHOLE[:, :1],
    ),
    "nmea.txt": (
        in_turn(
            table(
                "$GPGGA,10{0:04}.00,48{1:.3f},N,01131.000,E,1,08,0.9,{a},M,46.9,M,,*47",
                TICKS // 60 * 100 + TICKS % 60,
                17 + B,
            ),
            table(
                "$GPRMC,10{0:04}.00,A,48{1:.3f},N,01131.000,E,{a},084.4,300124,,*6A",
                TICKS // 60 * 100 + TICKS % 60,
                17 + B,
            ),
        ),
        None,
    ),
    "well.las": (
        [
            *("~Version Information", " VERS.   2.0 : CWLS LOG ASCII STANDARD", " WRAP.   NO :"),
            *(
                "~Well Information",
                " STRT.M   1670.000 :",
                " STEP.M   0.125 :",
                " NULL.   -999.25 :",
            ),
            *(
                "~Curve Information",
                " DEPT.M : DEPTH",
                " GR  .GAPI : GAMMA",
                " RHOB.K/M3 : DENSITY",
            ),
            "~A  DEPT     GR      RHOB",
            *table("{0:10.3f} {a:9} {b:9}", 1670 + TICKS / 8),
        ],
        FRACTIONS,
    ),
    "gromacs.xvg": (
        [
            *("# This file was created Tue Jan 30 10:00:00 2024", '@    title "Energies"'),
            *('@    xaxis  label "Time (ps)"', "@TYPE xy", "@ view 0.15, 0.15, 0.75, 0.85"),
            *("@ legend on", '@ s0 legend "Potential"', '@ s1 legend "Pressure"'),
            *table("{0:12.6f}  {a:12.6f}  {b:12.6f}", TICKS * 2),
        ],
        FRACTIONS,
    ),
    "usgs.txt": (
        [
            *("# U.S. Geological Survey", "#"),
            "agency_cd\tsite_no\tdatetime\ttz_cd\t69928_00060\t69928_00060_cd\t69929_00065",
            "5s\t15s\t20d\t6s\t14n\t10s\t14n",
            *table("USGS\t01646500\t{t}\tEST\t{a}\tP\t{b}"),
        ],
        FRACTIONS,
    ),
    "home assistant.csv": (
        [
            "entity_id,state,last_changed",
            *table("sensor.hall_temperature,{a},2024-01-30T{hms}.000Z"),
            *table("sensor.hall_humidity,{b},2024-01-30T{hms}.000Z"),
        ],
        FRACTIONS,
    ),
    "dexcom.csv": (
        [
            "Index,Timestamp (YYYY-MM-DDThh:mm:ss),Event Type,Event Subtype,Device Info,"
            "Glucose Value (mg/dL),Transmitter Time (Long Integer)",
            *("1,,Device,,G6 Mobile App,,", "2,,Alert,High,,200,", "3,,Alert,Low,,70,"),
            *table("{0},2024-01-30T{hms},EGV,,,{1},{2}", TICKS + 4, P, 7573 + TICKS),
        ],
        WHOLE[:, :1],
    ),
    "clustal.txt": (
        [
            *("CLUSTAL W (1.83) multiple sequence alignment", ""),
            *[
                "seq1            MKVLAAGIVG-LLLAQWERTYHDSA",
                "seq2            MKVLSAGIVGALLLAQWDRTYHESA",
                "seq3            MRVLAAGLVG-LLIAQWERSYHDSA",
                "                *:**:**:** **:***:*:**:**",
                "",
            ]
            * 8,
        ],
        None,
    ),
    "arbin.csv": (
        [
            "Data_Point,Test_Time(s),Date_Time,Step_Time(s),Step_Index,Cycle_Index,Current(A),"
            "Voltage(V)",
            *table(
                "{0},{1:.3f},01/30/2024 {hms},{2:.3f},{3},{4},{a},{b}",
                *(
                    TICKS + 1,
                    TICKS + 0.016,
                    TICKS % 25 + 0.016,
                    TICKS // 25 % 4 + 1,
                    TICKS // 100 + 1,
                ),
            ),
        ],
        FRACTIONS,
    ),
    "rostopic.csv": (
        [
            "%time,field.header.seq,field.header.stamp,field.header.frame_id,field.x,field.y",
            *table(
                "{0},{1},{2},imu_link,{a},{b}",
                *(
                    UNIX[0] * 10**9 + TICKS * 10**7 + P * 1000,
                    TICKS + 4711,
                    UNIX[0] * 10**9 + TICKS * 10**7,
                ),
            ),
        ],
        FRACTIONS,
    ),
}
# The cause of each refusal, and the options that then read the file, if any do.
REFUSED = {
    "vicon.csv": ("'Sub Frame'.*`ignore`", {"ignore": "Sub Frame"}),
    "iis.log": ("log of the events.*`activity`", {"layout": "samples"}),
    "wireshark.csv": ("events in column 'Protocol'.*`activity`", {"layout": "samples"}),
    "home assistant.csv": ("'entity_id'.*`metric`.*`case`", {"metric": "entity_id"}),
    "dstat.csv": ("line 7, column 'time'.*is not a time.*`ignore`", {"ignore": "time"}),
    "dexcom.csv": ("line 2.*the time is missing; remove the row", None),
    "nmea.txt": ("fields among its words", None),
    "clustal.txt": ("fields among its words", None),
}
NAMES = {
    "zeek conn.log": ("orig_bytes", "resp_bytes"),
    "well.las": ("GR", "RHOB"),
    "iis.log": ("time-taken",),
}


@pytest.mark.parametrize("name", FILES)
def test_a_file_is_read_rightly_or_refused(write, name):
    (lines, values), (cause, options) = FILES[name], REFUSED.get(name, (None, {}))
    path = write(name, lines)
    if cause:
        with pytest.raises(InputError, match=cause):
            read(path)
    if options is not None:
        data = read(path, **options)
        np.testing.assert_allclose(data.values, values)
        assert len(data) == 1 and data.channels == NAMES.get(name, data.channels)
        assert not any(":" in channel for channel in data.channels or ())


def test_afternoon_follows_morning_between_blanks(write):
    hours = [f"{hour}:00:00 {half}" for hour, half in [(11, "AM"), (12, "PM"), ("01", "PM")]]
    data = read(
        write("a.txt", [f"{hour} {a} {b}" for hour, a, b in zip(hours, A, B, strict=False)])
    )
    assert data.times.tolist() == [39600, 43200, 46800]
