//go:build integration

package integration_test

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

func expectedOutput(t *testing.T, job string) string {
	t.Helper()
	want, err := os.ReadFile(strings.TrimSuffix(job, ".py") + ".out")
	if err != nil {
		t.Fatal(err)
	}
	return string(want)
}

// The .out files are what the jobs printed with Spark 4.1.2.
func TestConnectJobsPrintWhatSparkPrints(t *testing.T) {
	binary := buildDovetail(t)
	jobs, _ := filepath.Glob("testdata/jobs/*.py")
	if len(jobs) == 0 {
		t.Fatal("no jobs")
	}
	for _, job := range jobs {
		t.Run(filepath.Base(job), func(t *testing.T) {
			t.Parallel()
			var flags []string
			if filepath.Base(job) == "join_hints.py" { // It prints the strategies that Spark chose.
				flags = []string{"--conf", "dovetail.planner=spark"}
			}
			if got, want := stdoutOf(t, startServer(t, binary, flags...).python(t, job)), expectedOutput(t, job); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestConnectProtocolWithTheStockClient(t *testing.T) {
	s := startServer(t, buildDovetail(t), "--memory", "128MB", "--conf", "given.at=start")
	stdoutOf(t, s.python(t, "connect_protocol.py"))
}

func TestConnectOverTLS(t *testing.T) {
	cert, key := selfSigned(t)
	s := startServer(t, buildDovetail(t), "--tls-cert", cert, "--tls-key", key)
	if !strings.Contains(s.remote, "use_ssl=true") {
		t.Fatalf("the line to paste is %s", s.remote)
	}
	client := s.python(t, "-c", "from pyspark.sql import SparkSession as S; print(S.builder.getOrCreate().range(42).count())")
	client.Env = append(client.Env, "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH="+cert)
	if got := stdoutOf(t, client); got != "42\n" {
		t.Errorf("got %q", got)
	}
}

func selfSigned(t *testing.T) (certPath, keyPath string) {
	t.Helper()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "localhost"}, DNSNames: []string{"localhost"},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	certPath, keyPath = filepath.Join(dir, "cert.pem"), filepath.Join(dir, "key.pem")
	if err := errors.Join(
		os.WriteFile(certPath, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), 0o600),
		os.WriteFile(keyPath, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600),
	); err != nil {
		t.Fatal(err)
	}
	return certPath, keyPath
}

func submit(t *testing.T, binary string, args ...string) (cmd *exec.Cmd, temp string) {
	t.Helper()
	temp = t.TempDir()
	cmd = exec.CommandContext(t.Context(), binary, append([]string{"submit", "--warehouse", t.TempDir(), "--scratch", t.TempDir()}, args...)...)
	cmd.Env = append(os.Environ(), "PYSPARK_PYTHON="+clientPython(t), "PYTHONUTF8=1", "XDG_STATE_HOME="+t.TempDir(), "TMPDIR="+temp)
	return cmd, temp
}

// The .out files are what the jobs printed with classic Spark 4.1.2, in an empty folder and with TZ=UTC.
func TestSubmittedJobsPrintWhatClassicSparkPrints(t *testing.T) {
	binary := buildDovetail(t)
	jobs, _ := filepath.Glob("testdata/jobs/classic/*.py")
	if len(jobs) == 0 {
		t.Fatal("no jobs")
	}
	for _, job := range jobs {
		t.Run(filepath.Base(job), func(t *testing.T) {
			t.Parallel()
			path, err := filepath.Abs(job)
			if err != nil {
				t.Fatal(err)
			}
			cmd, _ := submit(t, binary, path)
			cmd.Dir = t.TempDir()
			cmd.Env = append(cmd.Env, "TZ=UTC")
			if got, want := stdoutOf(t, cmd), expectedOutput(t, job); got != want {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func TestConnectSubmit(t *testing.T) {
	binary := buildDovetail(t)
	t.Run("a job's output", func(t *testing.T) {
		t.Parallel()
		const job = "testdata/jobs/star_join_parquet.py"
		cmd, _ := submit(t, binary, job)
		if got, want := stdoutOf(t, cmd), expectedOutput(t, job); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	})
	t.Run("classic lines, arguments, findings and status", func(t *testing.T) {
		t.Parallel()
		site := t.TempDir()
		if err := os.WriteFile(filepath.Join(site, "sitecustomize.py"), []byte("print('own site')"), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd, temp := submit(t, binary, "connect_classic.py", "--memory", "two words")
		var stderr bytes.Buffer
		cmd.Stderr, cmd.Env = &stderr, append(cmd.Env, "PYTHONPATH="+site)
		out, _ := cmd.Output()
		const want = "own site\n__main__ ['connect_classic.py', '--memory', 'two words']\nnightly 4498500\n"
		if string(out) != want || cmd.ProcessState.ExitCode() != 7 || !strings.Contains(stderr.String(), "no-equi-key") {
			t.Errorf("status %d\n%s\n%s", cmd.ProcessState.ExitCode(), out, &stderr)
		}
		if left, _ := os.ReadDir(temp); len(left) > 0 {
			t.Errorf("left %v", left)
		}
	})
	t.Run("live pages, and a signal", func(t *testing.T) {
		t.Parallel()
		cmd, _ := submit(t, binary, "connect_classic.py", "endless")
		stderr, err := cmd.StderrPipe()
		if err != nil || cmd.Start() != nil {
			t.Fatal("cannot start", err)
		}
		lines := bufio.NewReader(stderr)
		first, _ := lines.ReadString('\n')
		link := regexp.MustCompile(`http://\S+`).FindString(first)
		for page := ""; !strings.Contains(page, "running"); time.Sleep(50 * time.Millisecond) {
			response, err := http.Get(link)
			if err != nil {
				t.Fatal(err)
			}
			body, _ := io.ReadAll(response.Body)
			page, _ = string(body), response.Body.Close()
		}
		_ = cmd.Process.Signal(syscall.SIGTERM)
		rest, _ := io.ReadAll(lines)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 143 || strings.Contains(string(rest), "error:") {
			t.Errorf("status %d\n%s", cmd.ProcessState.ExitCode(), rest)
		}
	})
}
