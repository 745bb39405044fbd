package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	uploadsHeader = "| | Outbox | rclone | ratio | the aim |"

	minioKey, minioSecret = "bench", "bench-secret"
)

// fileServer is a WebDAV or an S3 server on a folder of its own.
type fileServer struct {
	protocol, address, folder string
	stop                      func()
}

// copier uploads a folder to a server, by way of an address. It can be run again after its context has killed it.
type copier func(ctx context.Context, s fileServer, address, folder string) error

func (b *bench) uploads(ctx context.Context) error {
	large, err := b.makeFiles(1, b.upload)
	if err != nil {
		return err
	}
	for _, protocol := range []string{"WebDAV", "S3"} {
		files := b.files
		if protocol == "WebDAV" {
			files = b.pacedFiles
		}
		many, err := b.makeFiles(files, 10<<10)
		if err != nil {
			return err
		}
		for _, m := range []struct {
			title, folder string
			aim           aim
			take          func(context.Context, copier, fileServer, string) (float64, error)
		}{
			{fmt.Sprintf("MB a second for a file of %s", humanize.IBytes(uint64(b.upload))), large, atLeast(0.8),
				b.speedOf(float64(b.upload) / 1e6)},
			{fmt.Sprintf("files a second, for %s of 10 KiB", count(files)), many, atLeast(0.8), b.speedOf(float64(files))},
			{"MB sent for the large file, with a kill halfway", large, atMost(0.9), b.bytesWithARestart},
		} {
			var results []sample
			for _, tool := range []copier{b.newOutboxCopier(), copyByRclone} {
				server, err := b.startFileServer(ctx, protocol)
				if err != nil {
					return err
				}
				result, err := m.take(ctx, tool, server, m.folder)
				if server.stop(); err != nil {
					return fmt.Errorf("%s, %s: %w", protocol, m.title, err)
				}
				results = append(results, sample{result})
			}
			own, rclone := results[0], results[1]
			b.row(protocol+": "+m.title, own, rclone, ratio(own, rclone), m.aim.judge(own.over(rclone)))
		}
	}
	return nil
}

// makeFiles dates the files long ago, so that they count as settled.
// Their names have an ending, since Outbox takes a plain 4913 for a temporary file of Vim's.
func (b *bench) makeFiles(files int, size int64) (string, error) {
	folder, err := b.folder()
	random, then := rand.NewChaCha8([32]byte{}), time.Now().Add(-time.Hour)
	for n := 0; n < files && err == nil; n++ {
		var file *os.File
		if file, err = os.Create(filepath.Join(folder, fmt.Sprint(n, ".bin"))); err == nil {
			_, err = io.CopyN(file, random, size)
			err = errors.Join(err, file.Close(), os.Chtimes(file.Name(), then, then))
		}
	}
	return folder, err
}

func (b *bench) startFileServer(ctx context.Context, protocol string) (s fileServer, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return s, err
	}
	s.protocol, s.address = protocol, listener.Addr().String()
	s.folder, err = b.folder()
	if err := errors.Join(err, listener.Close(), os.Mkdir(filepath.Join(s.folder, "bucket"), 0o700)); err != nil {
		return s, err
	}
	server, ready := exec.CommandContext(ctx, "rclone", "serve", "webdav", s.folder, "--addr", s.address), "/"
	if protocol == "S3" {
		server, ready = exec.CommandContext(ctx, b.minio, "server", "--address", s.address, s.folder), "/minio/health/cluster"
		server.Env = append(os.Environ(), "MINIO_ROOT_USER="+minioKey, "MINIO_ROOT_PASSWORD="+minioSecret,
			"MINIO_BROWSER=off", "MINIO_UPDATE=off")
	}
	if err := server.Start(); err != nil {
		return s, err
	}
	s.stop = func() { _, _, _ = server.Process.Kill(), server.Wait(), os.RemoveAll(s.folder) }
	err = poll(ctx, 50*time.Millisecond, func() (bool, error) {
		return exec.CommandContext(ctx, "curl", "-fs", s.address+ready).Run() == nil, nil
	})
	if err != nil {
		s.stop()
	}
	return s, err
}

func copyByRclone(ctx context.Context, s fileServer, address, folder string) error {
	remote := fmt.Sprintf(":webdav,url='http://%s':bucket", address)
	if s.protocol == "S3" {
		remote = fmt.Sprintf(":s3,provider=Minio,access_key_id=%s,secret_access_key=%s,endpoint='http://%s':bucket",
			minioKey, minioSecret, address)
	}
	rclone := exec.CommandContext(ctx, "rclone", "copy", folder, remote)
	rclone.Env = append(os.Environ(), "AWS_CA_BUNDLE=") // with that set, its S3 client does not start
	_, err := timeProcess(rclone)
	return err
}

// newOutboxCopier's time includes the copy that Outbox makes of each file.
func (b *bench) newOutboxCopier() copier {
	var p program
	return func(ctx context.Context, s fileServer, address, folder string) (err error) {
		var steps [][]string
		if p.home == "" {
			if p, err = b.newProgram(); err != nil {
				return err
			}
			if s.protocol == "S3" {
				steps = append(steps, strings.Fields("backend set http://"+address+
					" --upload s3 --auth aws-sigv4:us-east-1:s3 --token-stdin --insecure-storage"))
			}
			steps = append(steps, []string{"job", "add", "j", "--folder", folder, "--to", "http://" + address + "/bucket"},
				[]string{"job", "run", "j"})
		}
		for _, args := range append(steps, []string{"flush"}) {
			cmd := p.command(ctx, args...)
			cmd.Stdin = strings.NewReader(minioKey + ":" + minioSecret)
			if _, err := timeProcess(cmd); err != nil {
				return err
			}
		}
		return nil
	}
}

func (*bench) speedOf(amount float64) func(context.Context, copier, fileServer, string) (float64, error) {
	return func(ctx context.Context, tool copier, s fileServer, folder string) (float64, error) {
		start := time.Now()
		err := tool(ctx, s, s.address, folder)
		return amount / time.Since(start).Seconds(), err
	}
}

// bytesWithARestart counts, in MB, what goes through a proxy on its way to the server.
func (b *bench) bytesWithARestart(ctx context.Context, tool copier, s fileServer, folder string) (float64, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	firstRun, kill := context.WithCancel(ctx)
	defer kill()
	counter := &byteCounter{halfway: b.upload / 2, kill: kill}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go counter.carry(ctx, client, s.address)
		}
	}()
	if err := tool(firstRun, s, listener.Addr().String(), folder); firstRun.Err() == nil {
		return 0, errors.Join(errors.New("it ended before it was halfway"), err)
	}
	err = tool(ctx, s, listener.Addr().String(), folder)
	return float64(counter.sent.Load()) / 1e6, err
}

type byteCounter struct {
	sent    atomic.Int64
	halfway int64
	kill    func()
}

func (c *byteCounter) Write(p []byte) (int, error) {
	if sent := c.sent.Add(int64(len(p))); sent > c.halfway {
		c.kill()
	}
	return len(p), nil
}

func (c *byteCounter) carry(ctx context.Context, client net.Conn, to string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", to)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(client, server)
		_ = client.Close()
	}()
	_, _ = io.Copy(server, io.TeeReader(client, c))
}
