# Copy this to .github/workflows/grade.yml in the assignment's repository, which holds the problem
# in problem/ and the student's files in src/. Students can read that problem; to hide its tests,
# upload it to a server and give the last step KILN_URL, KILN_KEY and its name as PROBLEM.
#
# Set the variable KILN_REPOSITORY to the OWNER/NAME of your copy of Kiln.
name: Grade
on: push
permissions:
  contents: read
jobs:
  grade:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.KILN_REPOSITORY }}
          path: .kiln
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Allow the sandbox on this throwaway machine
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Set Kiln up
        run: npm run setup --prefix .kiln
      - name: Grade
        # The runner limits the stack, which a solution may need more of.
        run: |
          sudo prlimit --stack=:unlimited --pid=$$ || true
          node .kiln/dist/kiln.js grade "${PROBLEM:-problem}" src --report github
