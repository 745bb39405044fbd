package queue

import "testing"

func TestExpandS3(t *testing.T) {
	for _, c := range []struct{ variable, value, short, want string }{
		{"", "", "s3://b/k", "https://b.s3.us-east-1.amazonaws.com/k"},
		{"AWS_DEFAULT_REGION", "eu-west-1", "S3://b", "https://b.s3.eu-west-1.amazonaws.com/"},
		{"AWS_REGION", "eu-west-1", "s3://a.b/k/", "https://s3.eu-west-1.amazonaws.com/a.b/k/"},
		{"AWS_ENDPOINT_URL", "http://h:9000/", "s3://b/50% off?#/{{chunk}}", "http://h:9000/b/50%25%20off%3F%23/{{chunk}}"},
		{"AWS_ENDPOINT_URL_S3", "http://h", "s3://b/k", "http://h/b/k"},
		{"", "", "s3://evil.example@b/k", ""},
	} {
		got, _, _ := ExpandS3(c.short, func(name string) string { return map[string]string{c.variable: c.value}[name] })
		if got != c.want {
			t.Errorf("%s with %s is %q, want %q", c.short, c.variable, got, c.want)
		}
	}
}

func TestSecondName(t *testing.T) {
	for address, want := range map[string]string{
		"http://h/d/a.txt?t=x/y": "a (2).txt", "http://h/a%20(2).txt": "a (3).txt", "http://h/a": "a (2)",
	} {
		if got := SecondName(address); got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}
