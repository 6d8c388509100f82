package sparkconnect

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/google/uuid"

	"github.com/dovetail/dovetail/internal/run/cluster"
	pb "github.com/dovetail/dovetail/internal/run/connectpb"
)

// script starts the program, which Spark has put in a folder whose name the client cannot know.
func script(artifact string) string {
	const text = `for w in ./%[1]s ./*/%[1]s; do if [ -x "$w" ]; then exec "$w" %s; fi; done; ` +
		`echo "%[1]s did not reach the executor" >&2; exit 127`
	return fmt.Sprintf(text, artifact, cluster.WorkerCommand)
}

// query returns the SQL that starts a worker for each of the tasks [from, to), each in a partition of its own.
func query(artifact, ticket string, from, to int) string {
	tasks := fmt.Sprintf("SELECT concat('%s ', id) AS task FROM range(%d, %d, 1, %d)", ticket, from, to, to-from)
	return fmt.Sprintf("SELECT TRANSFORM(task) USING '%s' AS (line) FROM (%s)", script(artifact), tasks)
}

// Run runs a worker for each of the tasks [from, to), and passes the line that each prints to done.
// The ticket must be in base64's URL alphabet. Workers can outlive an error or a cancel.
func (s *Spark) Run(ctx context.Context, ticket string, from, to int, done func(line string) error) error {
	var lost *session
	for {
		in, err := s.readySession(ctx, lost)
		j := job{Spark: s, session: in, id: uuid.NewString(), done: done}
		if err == nil {
			err = j.run(ctx, query(in.artifact, ticket, from, to))
		}
		switch {
		case j.doneErr != nil:
			return j.doneErr
		case err == nil:
			_ = s.countSlots(ctx, in) // Executors come and go. The last count will do if this fails.
			return ctx.Err()
		case lost == nil && !j.hasDelivered && mentions(err, "INVALID_HANDLE.SESSION_"):
			// Spark closes a session that is idle. The job starts again in a new one, but only once,
			// and not if that would repeat a line.
			lost = in
		default:
			return s.failure(ctx, err)
		}
	}
}

// A job is one query on the server.
type job struct {
	*Spark
	session *session
	id      string
	done    func(line string) error

	last         *string // the ID of the latest response
	hasDelivered bool
	doneErr      error // what done returned
}

// run follows the job through as many streams as it takes. Spark ends each after two minutes, and a network may sooner.
func (j *job) run(ctx context.Context, query string) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { j.release(ctx, err != nil) }()
	attempts := retrier{patience: j.patience}
	sent := false
	for {
		before := j.last
		if sent {
			err = j.reattach(ctx)
		} else {
			err = j.execute(ctx, query)
		}
		if err == nil || j.doneErr != nil {
			return err
		}
		ended := errors.Is(err, errStreamEnded)
		if ended || j.last != before { // The server is alive.
			attempts.waited = 0
		}
		neverArrived := sent && j.last == nil && mentions(err, "INVALID_HANDLE.OPERATION_NOT_FOUND")
		// After any other error the request may have arrived, and to send it again could run the job twice.
		sent = !neverArrived
		if neverArrived || ended {
			continue
		}
		retry := attempts.wait(ctx, err)
		if !retry {
			return err
		}
	}
}

// execute sends the query, and receives its first stream.
func (j *job) execute(ctx context.Context, query string) error {
	reattachable := &pb.ExecutePlanRequest_RequestOption_ReattachOptions{
		ReattachOptions: &pb.ReattachOptions{Reattachable: true},
	}
	stream, err := j.service.ExecutePlan(ctx, &pb.ExecutePlanRequest{
		SessionId: j.session.id, ClientObservedServerSideSessionId: j.session.serverID, UserContext: j.user(),
		ClientType: &j.address.userAgent, OperationId: &j.id, Plan: sqlPlan(query),
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: reattachable}},
	})
	if err != nil {
		return err
	}
	return j.receive(stream)
}

// reattach receives a stream that goes on after the latest response.
func (j *job) reattach(ctx context.Context) error {
	stream, err := j.service.ReattachExecute(ctx, &pb.ReattachExecuteRequest{
		SessionId: j.session.id, ClientObservedServerSideSessionId: j.session.serverID, UserContext: j.user(),
		ClientType: &j.address.userAgent, OperationId: j.id, LastResponseId: j.last,
	})
	if err != nil {
		return err
	}
	return j.receive(stream)
}

var errStreamEnded = errors.New("the stream ended before the job")

// receive delivers the lines of a stream. It returns nil once the job is complete.
func (j *job) receive(stream pb.SparkConnectService_ExecutePlanClient) error {
	for {
		answer, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return errStreamEnded
		}
		if err != nil {
			return err
		}
		if answer.GetResultComplete() != nil {
			return nil
		}
		j.last = new(answer.GetResponseId())
		if batch := answer.GetArrowBatch(); batch != nil {
			j.hasDelivered = true
			if err := j.deliver(batch.GetData()); err != nil {
				return err
			}
		}
	}
}

func (j *job) deliver(batch []byte) error {
	reader, err := ipc.NewReader(bytes.NewReader(batch))
	if err != nil {
		return err
	}
	defer reader.Release()
	for reader.Next() {
		for _, column := range reader.RecordBatch().Columns() {
			lines, ok := column.(array.StringLike)
			if !ok {
				return fmt.Errorf("it returned %s in place of text", column.DataType())
			}
			for row := range lines.Len() {
				j.doneErr = j.done(strings.Clone(lines.Value(row)))
				if j.doneErr != nil {
					return j.doneErr
				}
			}
		}
	}
	return reader.Err()
}

// release lets Spark forget the job, and keeps it from starting the rest of an unfinished one's tasks.
func (j *job) release(ctx context.Context, unfinished bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), farewellTimeout)
	defer cancel()
	if unfinished {
		_, _ = j.service.Interrupt(ctx, &pb.InterruptRequest{ // Any that it starts find that they are not wanted.
			SessionId: j.session.id, UserContext: j.user(),
			InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID,
			Interrupt:     &pb.InterruptRequest_OperationId{OperationId: j.id},
		})
	}
	_, _ = j.service.ReleaseExecute(ctx, &pb.ReleaseExecuteRequest{ // Or else it expires.
		SessionId: j.session.id, UserContext: j.user(), OperationId: j.id,
		Release: &pb.ReleaseExecuteRequest_ReleaseAll_{ReleaseAll: &pb.ReleaseExecuteRequest_ReleaseAll{}},
	})
}
