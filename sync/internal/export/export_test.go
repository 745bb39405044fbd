package export

import (
	"bufio"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/internal/task"
	"github.com/outbox/outbox/internal/testserver"
	"github.com/outbox/outbox/sync/internal/request"
	"github.com/outbox/outbox/sync/internal/work"
)

// job runs one export again and again, keeping its cursor as the engine does.
type job struct {
	t      testing.TB
	server *testserver.Server
	export task.Export
	cursor []byte
	seen   int
	saving func() error // runs before each save
}

func newJob(t testing.TB, chunk int) *job {
	server := testserver.New(t)
	return &job{t: t, server: server, export: task.Export{From: queue.Bytes(filepath.Join(t.TempDir(), "source")), To: server.URL, Chunk: chunk}}
}

func (j *job) check(err error) {
	j.t.Helper()
	if err != nil {
		j.t.Fatal(err)
	}
}

func (j *job) write(content string) {
	j.check(os.WriteFile(string(j.export.From), []byte(content), 0o600))
}

func (j *job) sql(script string) {
	db, err := sql.Open("sqlite", string(j.export.From))
	j.check(err)
	_, err = db.ExecContext(j.t.Context(), script)
	j.check(errors.Join(err, db.Close()))
}

func (j *job) attempt() work.Outcome {
	payload, err := task.Task{Action: &j.export}.Payload()
	j.check(err)
	requests := new(request.Client)
	defer requests.DropConnections()
	return (&Handler{Client: requests}).Attempt(j.t.Context(), work.Work{
		Payload: payload, Checkpoint: j.cursor, Now: time.Now, Progress: func(_, _ int64) {},
		Save: func(cursor []byte) error {
			if j.saving != nil {
				if err := j.saving(); err != nil {
					return err
				}
			}
			j.cursor = cursor
			return nil
		},
	})
}

// run checks a run's verdict, and the chunks that it sent.
func (j *job) run(verdict work.Verdict, chunks string) work.Outcome {
	j.t.Helper()
	o := j.attempt()
	var sent []string
	for _, r := range j.server.Requests()[j.seen:] {
		sent = append(sent, strings.TrimSuffix(strings.TrimPrefix(r.Body, `{"items":`), "}"))
	}
	if j.seen += len(sent); reflect.TypeOf(o.Verdict) != reflect.TypeOf(verdict) || strings.Join(sent, " ") != chunks {
		j.t.Errorf("verdict %T (%s) after sending %.300s; want %T after %.300s", o.Verdict, o.What, sent, verdict, chunks)
	}
	return o
}

func TestAFileIsTheSameHoweverItIsSaved(t *testing.T) {
	const clean = "{\"é\":12345678901234567890.10}\n2\n[3]\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for _, content := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", " \n\n\t"), strings.TrimSpace(clean), utf16,
		strings.ReplaceAll(clean, "\n", "\r"),
	} {
		j := newJob(t, 2)
		j.write(content)
		j.run(work.Done{}, `[{"é":12345678901234567890.10},2] [[3]]`)
		j.run(work.Done{}, "")
	}
}

func TestOnlyWhatIsNewAndWholeIsSent(t *testing.T) {
	j := newJob(t, 100)
	for _, step := range [][2]string{
		{"1\n{\"a\"", "[1]"},
		{"1\n{\"a\":2}\n3", `[{"a":2}]`},
		{"1\n{\"a\":2}\n34\n", "[34]"},
		{"1\n{\"b\":2}\n34\n5\n", `[1,{"b":2},34,5]`}, // replaced
		{"6\n", "[6]"},                                // truncated
	} {
		j.write(step[0])
		j.run(work.Done{}, step[1])
	}
}

func TestABadRecordStopsTheJobAfterAllBeforeIt(t *testing.T) {
	for bad, words := range map[string]string{"{oops}": "not valid JSON", "\"\xff\"": "not valid JSON", strings.Repeat("9", maxRecord+3): "16 MiB"} {
		j := newJob(t, 2)
		j.write("1\r\n\r2\n3\n" + bad + "\n4\n")
		for _, chunks := range []string{"[1,2] [3]", ""} {
			if o := j.run(work.Rejected{}, chunks); !strings.Contains(o.What, "line 5") || !strings.Contains(o.What, words) {
				t.Error(o.What)
			}
		}
		j.write("1\r\n\r2\n3\n0\n4\n")
		j.run(work.Done{}, "[0,4]")
	}
}

func TestAChunkGetsThreeTriesWithOneKey(t *testing.T) {
	t.Parallel()
	ok, blip := testserver.Status(200), testserver.Status(502)
	j := newJob(t, 1)
	j.write("1\n2\n3\n")
	j.server.Answer(testserver.Sequence(blip, blip, ok, blip, blip, blip, ok))
	if o := j.run(work.Retry{}, "[1] [1] [1] [2] [2] [2]"); !o.Progressed {
		t.Error("it made progress")
	}
	j.run(work.Done{}, "[2] [3]")
	if sent := j.server.Requests(); sent[3].Key() != sent[6].Key() || sent[2].Key() == sent[3].Key() || sent[0].Method != http.MethodPut {
		t.Errorf("%+v", sent)
	}
}

func TestEveryRowArrivesWhereverTheCursorIsLost(t *testing.T) {
	const chunks = `[{"v":1,"n":1},{"v":2,"n":2}] [{"v":2,"n":3},{"v":2,"n":4}] [{"v":2,"n":5},{"v":3,"n":6}] [{"v":3,"n":7}]`
	for _, query := range []string{"SELECT * FROM t WHERE v > :cursor", "select * from t where v >= :cursor order by v limit 2;"} {
		for lost := range 4 {
			j := newJob(t, 2)
			j.export.Query, j.export.Cursor = query, "V"
			j.sql("CREATE TABLE t (v, n); INSERT INTO t VALUES (3, 6), (1, 1), (2, 2), (2, 3), (2, 4), (2, 5), (3, 7)")
			saves := 0
			j.saving = func() error {
				if saves == 0 && len(j.server.Requests()) == lost+1 {
					saves++
					return errors.New("killed")
				}
				return nil
			}
			j.run(work.Retry{}, strings.Join(strings.Fields(chunks)[:lost+1], " "))
			j.run(work.Done{}, strings.Join(strings.Fields(chunks)[lost:], " "))
			j.run(work.Done{}, "")

			j.sql("INSERT INTO t VALUES (3, 8)") // late, with a value that was sent already
			j.run(work.Done{}, `[{"v":3,"n":8}]`)
			j.sql("DELETE FROM t WHERE v = 3; INSERT INTO t VALUES (4, 9)")
			j.run(work.Done{}, `[{"v":4,"n":9}]`)
		}
	}
}

func TestAShortChunkIsResentAsItWas(t *testing.T) {
	j := newJob(t, 100)
	j.write("1\n")
	j.server.Answer(testserver.Sequence(testserver.Status(504, "Retry-After", "1"), testserver.Status(200)))
	j.run(work.Retry{}, "[1]")
	j.write("1\n2\n")
	j.run(work.Done{}, "[1] [2]")
	if sent := j.server.Requests(); sent[0].Key() != sent[1].Key() {
		t.Error("its key changed")
	}
}

func TestAReplacedTableIsSentFromItsStart(t *testing.T) {
	for change, want := range map[string]string{
		"DELETE FROM t; INSERT INTO t VALUES (1, 'x')":                                 `[{"v":1,"s":"x"}]`,
		"UPDATE t SET s = 'x'; INSERT INTO t VALUES (4, 'x')":                          `[{"v":1,"s":"x"},{"v":2,"s":"x"},{"v":3,"s":"x"},{"v":4,"s":"x"}]`,
		"DELETE FROM t WHERE v > 1":                                                    `[{"v":1,"s":"a"}]`,
		"UPDATE t SET v = 4 WHERE v = 3":                                               `[{"v":4,"s":"c"}]`,
		"DELETE FROM t WHERE v = 1; INSERT INTO t VALUES (4, 'old rows were cleared')": `[{"v":4,"s":"old rows were cleared"}]`,
	} {
		j := newJob(t, 100)
		j.export.Query, j.export.Cursor = "SELECT * FROM t WHERE v > :cursor", "v"
		j.sql("CREATE TABLE t (v, s); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
		j.run(work.Done{}, `[{"v":1,"s":"a"},{"v":2,"s":"b"},{"v":3,"s":"c"}]`)
		j.sql(change)
		j.run(work.Done{}, want)
		j.run(work.Done{}, "")
	}
}

func TestValuesGoAsTheyAreStored(t *testing.T) {
	j := newJob(t, 1)
	j.export.Query, j.export.Cursor = "SELECT * FROM t WHERE at > :cursor", "at"
	j.sql(`CREATE TABLE t (at DATETIME, "a ""b""" INTEGER, r REAL, s TEXT, x BLOB, z);
		INSERT INTO t VALUES ('2027-01-05 09:00:00', 9007199254740993, 0.1, '<é>', x'00ff', NULL), ('2027-01-06 09:00:00', 1, 9e999, '', '', 1)`)
	o := j.run(work.Rejected{}, `[{"at":"2027-01-05 09:00:00","a \"b\"":9007199254740993,"r":0.1,"s":"<é>","x":"AP8=","z":null}]`)
	if !strings.Contains(o.What, "2027-01-06") {
		t.Error(o.What)
	}
}

func TestManyPagesOfOneValue(t *testing.T) {
	j := newJob(t, 1000)
	j.export.Query, j.export.Cursor = "SELECT * FROM t WHERE v > :cursor", "v"
	j.sql(`CREATE TABLE t (v, n, padding); WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 5000)
		INSERT INTO t SELECT 1, n, zeroblob(1000) FROM c`)
	j.server.Answer(func(http.ResponseWriter, *http.Request) { j.sql("PRAGMA user_version = 1") }) // its owner can write meanwhile
	if o := j.attempt(); o.What != "Sent 5000 new records" || !strings.Contains(j.server.Requests()[4].Body, `"n":5000,`) {
		t.Error(o.What)
	}
}

func TestAQueryCannotWrite(t *testing.T) {
	j := newJob(t, 1)
	j.sql("CREATE TABLE t (v); INSERT INTO t VALUES (1)")
	for _, query := range []string{"DELETE FROM t WHERE v > :cursor RETURNING v", "SELECT v FROM t WHERE v > :cursor); DELETE FROM t; SELECT * FROM (SELECT 1 v"} {
		j.export.Query, j.export.Cursor = query, "v"
		if new(Handler).CheckTask(t.Context(), task.Task{Action: &j.export}) == nil {
			t.Errorf("%s was taken", query)
		}
	}
	j.export.Query = "SELECT v FROM t WHERE v > :cursor"
	j.run(work.Done{}, `[{"v":1}]`)
}

// BenchmarkMemory reports the most heap in use during an export, which must not grow with its size.
func BenchmarkMemory(b *testing.B) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer server.Close()
	sources := map[string]func(*job, int){
		"lines": func(j *job, n int) {
			file, err := os.Create(string(j.export.From))
			j.check(err)
			buffered := bufio.NewWriter(file)
			for i := range n {
				fmt.Fprintf(buffered, "{\"id\":%d,\"text\":\"%080d\"}\n", i, i)
			}
			j.check(errors.Join(buffered.Flush(), file.Close()))
		},
		"rows": func(j *job, n int) {
			j.export.Query, j.export.Cursor = "SELECT * FROM t WHERE id > :cursor", "id"
			j.sql(fmt.Sprintf(`CREATE TABLE t (id INTEGER PRIMARY KEY, text); WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT %d)
				INSERT INTO t SELECT n, format('%%080d', n) FROM c`, n))
		},
	}
	for name, fill := range sources {
		for _, n := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				j := newJob(b, 0)
				j.export.To = server.URL
				fill(j, n)
				var peak uint64
				j.saving = func() error {
					var stats runtime.MemStats
					runtime.ReadMemStats(&stats)
					peak = max(peak, stats.HeapInuse)
					return nil
				}
				for b.Loop() {
					if j.cursor = nil; j.attempt().What != fmt.Sprintf("Sent %d new records", n) {
						b.Fatal("not all were sent")
					}
				}
				b.ReportMetric(float64(peak)/1e6, "peak-heap-MB")
			})
		}
	}
}
