# Copy this to .gitlab-ci.yml in the assignment's repository, which holds the student's files in src/.
# Set the CI/CD variables KILN_URL and KILN_KEY. Students can read the key, so make it a submitter's.
grade:
  image: alpine:3
  variables:
    PROBLEM: sum
  before_script:
    - apk add --no-cache curl git
  script:
    - git archive --format=zip --output=submission.zip HEAD:src
    - >-
      curl --silent --show-error --fail-with-body --retry 3 --dump-header headers.txt
      --header "Authorization: Bearer $KILN_KEY" --header "Content-Type: application/zip"
      --data-binary @submission.zip --output report.xml
      "$KILN_URL/v1/grade?problem=$PROBLEM&report=junit" || { cat report.xml; exit 3; }
    - "grep -i '^kiln-verdict: ' headers.txt"
    - "grep -qi '^kiln-verdict: accepted' headers.txt"
  artifacts:
    when: always
    reports:
      junit: report.xml
