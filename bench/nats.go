package main

import (
	"context"
	"errors"

	natsd "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/errgroup"
)

// natsQueue is JetStream with a sync for every write, embedded, and reached over loopback.
type natsQueue struct {
	server   *natsd.Server
	conn     *nats.Conn
	streams  jetstream.JetStream
	consumer jetstream.Consumer
	to       *server
}

const subject = "posts"

// natsKeeping opens a stream that deletes each message when it is acknowledged, or one that keeps them all.
func natsKeeping(retention jetstream.RetentionPolicy) opener {
	return func(ctx context.Context, dir string, to *server) (_ durableQueue, err error) {
		q := &natsQueue{to: to}
		q.server, err = natsd.NewServer(&natsd.Options{
			Host: "127.0.0.1", Port: natsd.RANDOM_PORT, NoSigs: true, NoLog: true,
			JetStream: true, StoreDir: dir, SyncAlways: true,
		})
		if err != nil {
			return nil, err
		}
		q.server.Start()
		if err := q.connect(ctx, retention); err != nil {
			return nil, errors.Join(err, q.close())
		}
		return q, nil
	}
}

func (q *natsQueue) connect(ctx context.Context, retention jetstream.RetentionPolicy) (err error) {
	if !q.server.ReadyForConnections(patience) {
		return errors.New("the NATS server did not start")
	}
	if q.conn, err = nats.Connect(q.server.ClientURL()); err != nil {
		return err
	}
	if q.streams, err = jetstream.New(q.conn, jetstream.WithDefaultTimeout(patience)); err != nil {
		return err
	}
	stream, err := q.streams.CreateStream(ctx,
		jetstream.StreamConfig{Name: subject, Storage: jetstream.FileStorage, Retention: retention})
	if err != nil {
		return err
	}
	q.consumer, err = stream.CreateConsumer(ctx,
		jetstream.ConsumerConfig{Durable: "sender", AckPolicy: jetstream.AckExplicitPolicy, AckWait: patience})
	return err
}

func (q *natsQueue) enqueue(ctx context.Context) error {
	_, err := q.streams.Publish(ctx, subject, body)
	return err
}

func (q *natsQueue) work(ctx context.Context) error {
	var posts errgroup.Group
	posts.SetLimit(concurrency)
	consuming, err := q.consumer.Consume(func(message jetstream.Msg) {
		posts.Go(func() error {
			if err := q.to.post(context.WithoutCancel(ctx), message.Data()); err != nil {
				return err
			}
			return message.Ack()
		})
	})
	if err != nil {
		return err
	}
	<-ctx.Done()
	closed := consuming.Closed()
	consuming.Stop()
	<-closed
	return posts.Wait()
}

func (q *natsQueue) close() error {
	q.conn.Close()
	q.server.Shutdown()
	q.server.WaitForShutdown()
	return nil
}
