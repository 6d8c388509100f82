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
	return fmt.Sprintf(`for w in ./%[1]s ./*/%[1]s; do if [ -x "$w" ]; then exec "$w" %s; fi; done; echo "%[1]s did not reach the executor" >&2; exit 127`,
		artifact, cluster.WorkerCommand)
}

// Run runs a worker for each of the tasks [from, to), and passes the line that each prints to done.
// The ticket must be in base64's URL alphabet. Workers can outlive an error or a cancel.
func (s *Spark) Run(ctx context.Context, ticket string, from, to int, done func(line string) error) error {
	var lost *session
	for {
		in, err := s.readySession(ctx, lost)
		if err == nil {
			j := job{Spark: s, session: in, id: uuid.NewString(), done: done}
			err = j.run(ctx, fmt.Sprintf("SELECT TRANSFORM(task) USING '%s' AS (line) FROM (SELECT concat('%s ', id) AS task FROM range(%d, %d, 1, %d))",
				script(in.artifact), ticket, from, to, to-from))
			if j.refused != nil {
				return j.refused
			}
			if j.started {
				lost = in
			}
		}
		if err == nil {
			_ = s.countSlots(ctx, in) // Executors come and go. The last count will do if this fails.
		}
		if err == nil || lost != nil || !mentions(err, "INVALID_HANDLE.SESSION_") { // Spark closes a session that is idle.
			return s.failure(ctx, err)
		}
		lost = in
	}
}

type job struct {
	*Spark
	session *session
	id      string
	done    func(line string) error

	last    *string // the ID of the latest response
	started bool    // lines have been delivered
	refused error   // what done returned
}

// run follows the job through as many streams as it takes. Spark ends each after two minutes, and a network may sooner.
func (j *job) run(ctx context.Context, query string) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() { j.release(ctx, err != nil) }()
	attempts := retrier{patience: j.patience}
	for sent := false; ; {
		before := j.last
		if sent {
			err = j.receive(j.reattach(ctx))
		} else {
			err = j.receive(j.execute(ctx, query))
		}
		ended := errors.Is(err, errStreamEnded)
		if ended || j.last != before {
			attempts.waited = 0
		}
		switch {
		case err == nil || j.refused != nil:
			return err
		case sent && j.last == nil && mentions(err, "INVALID_HANDLE.OPERATION_NOT_FOUND"): // The request never arrived.
			sent = false
		case ended || attempts.again(ctx, err):
			sent = true
		default:
			return err
		}
	}
}

type responses = pb.SparkConnectService_ExecutePlanClient

func (j *job) execute(ctx context.Context, query string) (responses, error) {
	reattachable := &pb.ExecutePlanRequest_RequestOption_ReattachOptions{ReattachOptions: &pb.ReattachOptions{Reattachable: true}}
	return j.service.ExecutePlan(ctx, &pb.ExecutePlanRequest{
		SessionId: j.session.id, ClientObservedServerSideSessionId: j.session.serverID, UserContext: j.user(),
		ClientType: &j.address.userAgent, OperationId: &j.id, Plan: sqlPlan(query),
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: reattachable}},
	})
}

func (j *job) reattach(ctx context.Context) (responses, error) {
	return j.service.ReattachExecute(ctx, &pb.ReattachExecuteRequest{
		SessionId: j.session.id, ClientObservedServerSideSessionId: j.session.serverID, UserContext: j.user(),
		ClientType: &j.address.userAgent, OperationId: j.id, LastResponseId: j.last,
	})
}

var errStreamEnded = errors.New("the stream ended before the job")

// receive delivers the lines of a stream, unless it could not be opened. It returns nil once the job is complete.
func (j *job) receive(stream responses, err error) error {
	for err == nil {
		var answer *pb.ExecutePlanResponse
		switch answer, err = stream.Recv(); {
		case errors.Is(err, io.EOF):
			return errStreamEnded
		case err != nil || answer.GetResultComplete() != nil:
			return err
		}
		j.last = new(answer.GetResponseId())
		if batch := answer.GetArrowBatch(); batch != nil {
			j.started, err = true, j.deliver(batch.GetData())
		}
	}
	return err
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
				if j.refused = j.done(strings.Clone(lines.Value(row))); j.refused != nil {
					return j.refused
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
			SessionId: j.session.id, UserContext: j.user(), InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID,
			Interrupt: &pb.InterruptRequest_OperationId{OperationId: j.id},
		})
	}
	_, _ = j.service.ReleaseExecute(ctx, &pb.ReleaseExecuteRequest{ // Or else it expires.
		SessionId: j.session.id, UserContext: j.user(), OperationId: j.id,
		Release: &pb.ReleaseExecuteRequest_ReleaseAll_{ReleaseAll: &pb.ReleaseExecuteRequest_ReleaseAll{}},
	})
}
